// For a panel that has changed: its outline, and whether the user's own selectors can be used.
/* exported outline, vet */

const MAX_ELEMENTS = 20_000;
const MAX_DEPTH = 200;
/** Large, and no part of the panel's frame. */
const OPAQUE = "svg, style, script, pre, .monaco-editor, .xterm";

/** Why the first entry that cannot be used cannot, or null. @param {Entries} entries */
function vet({ css = {}, words = {} }) {
  for (const [name, selector] of Object.entries(css)) {
    try {
      // Alone, a selector may leave a bracket open. Entries are joined, and then it may not.
      document.createElement("p").matches(`${selector}, [a="b"]`);
    } catch {
      return `css.${name} is not a CSS selector`;
    }
  }
  for (const [name, pattern] of Object.entries(words)) {
    try {
      if (new RegExp(pattern, "iu").test(""))
        return `words.${name} matches a control with no words`;
    } catch {
      return `words.${name} is not a regular expression`;
    }
  }
  return null;
}

/** No text leaves the page. `structure.rs` cleans the attributes. @param {View | null} view */
function outline(view) {
  /** @type {object[]} */
  const elements = [];
  let cut = false;
  const words = /** @type {Word[]} */ (Object.keys(selectors.words));
  const visit = (/** @type {Element} */ element, /** @type {number} */ depth) => {
    if (elements.length >= MAX_ELEMENTS || depth > MAX_DEPTH) {
      cut = true;
      return;
    }
    const isControl = element.matches(css.button) && element.textContent.length < 80;
    const caption = isControl ? label(element) || element.getAttribute("aria-label") : null;
    elements.push({
      depth,
      tag: element.localName.toWellFormed(),
      attributes: [...element.attributes].map((it) => [clip(it.name, 100), clip(it.value, 500)]),
      has_text: [...element.childNodes].some(
        (child) => child.nodeType === Node.TEXT_NODE && !!child.nodeValue?.trim(),
      ),
      matches: [
        ...Object.entries(css).flatMap(([name, it]) => (element.matches(it) ? `css.${name}` : [])),
        ...words.flatMap((word) => (caption && says(caption, word) ? `words.${word}` : [])),
      ],
    });
    if (element.matches(OPAQUE)) return;
    const framed = /** @type {Partial<HTMLIFrameElement>} */ (element).contentDocument?.body;
    for (const child of framed ? [framed] : element.children) visit(child, depth + 1);
  };
  visit(view?.root ?? document.body, 0);
  return { elements, cut };
}

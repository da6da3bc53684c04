// Finding elements and reading their text.
/* exported css, all, says, follows, isHidden, isEnabled, isChrome, textOf, plain, label, controls,
   closestWith, textNodes, clip, digest, microtasks */

const css = selectors.css;
const BLOCK = /^(P|DIV|LI|TR|H[1-6]|PRE|BLOCKQUOTE|UL|OL|TABLE|DL|DT|DD|HR|LABEL)$/;
const KEY_HINT = /\s*\(?((Alt|Ctrl|Shift|Cmd|Esc|Enter)\b|[⌥⌘⇧⌃⏎↵⌫]).*$/u;

/** @param {ParentNode | null} root @param {string} selector */
function all(root, selector) {
  return /** @type {HTMLElement[]} */ ([...(root?.querySelectorAll(selector) ?? [])]);
}

/** @param {string} text @param {Word} word */
function says(text, word) {
  return new RegExp(selectors.words[word], "iu").test(text);
}

/** Whether `node` comes after `mark` and is not part of it. @param {Node} node @param {Node} mark */
function follows(node, mark) {
  const position = mark.compareDocumentPosition(node);
  return (position & Node.DOCUMENT_POSITION_FOLLOWING) !== 0 && !mark.contains(node);
}

/**
 * Hidden within the panel. A panel that is hidden as a whole still works.
 * @param {Element} element @param {View} view
 */
function isHidden(element, view) {
  for (let at = element; at !== view.root && at.parentElement; at = at.parentElement) {
    if (at.matches("[hidden], [inert], .hidden, .invisible")) return true;
    if (getComputedStyle(at).display === "none") return true;
  }
  const invisible = (/** @type {Element} */ at) => getComputedStyle(at).visibility === "hidden";
  return invisible(element) && !invisible(view.root);
}

/** @param {Element} element */
function isEnabled(element) {
  return !element.closest(':disabled, [aria-disabled="true"]');
}

/**
 * Antigravity's own words and controls, as opposed to anything that a person, the model or a
 * command wrote, which could imitate them.
 * @param {Element} element
 */
function isChrome(element) {
  return !element.closest([css.answer, css.userMessage, css.quoted, css.sidebar].join());
}

/**
 * The text as it is laid out in lines, with code fenced and quotations marked as in Markdown.
 * `innerText` would need the panel to be on screen.
 * @param {Node} node @param {string} [skip] selects what to leave out
 * @returns {string}
 */
function textOf(node, skip) {
  if (node.nodeType === Node.TEXT_NODE) return node.nodeValue ?? "";
  if (node.nodeType !== Node.ELEMENT_NODE) return "";
  const element = /** @type {Element} */ (node);
  if (element.matches("style, script, svg") || (skip && element.matches(skip))) return "";
  if (element.tagName === "BR") return "\n";
  const inner = [...element.childNodes].map((child) => textOf(child, skip)).join("");
  if (element.matches("td, th")) return `${inner}\t`;
  if (!BLOCK.test(element.tagName) || element.matches("pre.inline")) return inner;
  const lines = inner.replace(/\n{2,}/g, "\n").trim();
  if (element.tagName === "PRE") return `\n\`\`\`\n${lines}\n\`\`\`\n`;
  if (element.tagName === "BLOCKQUOTE") return `\n${lines.replace(/^/gm, "> ")}\n`;
  return `\n${element.tagName === "LI" ? "- " : ""}${lines}\n`;
}

/** The text on one line. @param {Node} node @param {string} [skip] */
function plain(node, skip) {
  return textOf(node, skip).replaceAll("```", "").replace(/\s+/g, " ").trim();
}

/** A control's words, without an option's number or a keyboard hint. @param {Element} control */
function label(control) {
  return plain(control, "textarea, kbd")
    .replace(/^\d+[.)]?\s*/, "")
    .replace(KEY_HINT, "");
}

/**
 * The usable buttons within `scope` that are labelled `word`.
 * @param {View} view @param {Element} scope @param {Word} word
 */
function controls(view, scope, word) {
  return all(scope, css.button).filter(
    (button) =>
      button.textContent.length < 80 &&
      says(label(button), word) &&
      isChrome(button) &&
      !button.closest(css.menu) &&
      !button.matches(css.expander) &&
      isEnabled(button) &&
      !isHidden(button, view),
  );
}

/**
 * The nearest ancestor that passes `test`, without leaving the card that `start` is in.
 * @param {View} view @param {Element} start @param {(ancestor: Element) => unknown} test
 */
function closestWith(view, start, test) {
  const wider = [css.log, css.editor, css.userMessage, css.step, css.sidebar].join();
  for (let at = start.parentElement; at && at !== view.root; at = at.parentElement) {
    if (at === view.log || at.querySelector(wider)) return null;
    if (test(at)) return at;
  }
  return null;
}

/** The non-blank text nodes, each with its element. @param {Element} root */
function* textNodes(root) {
  const walker = root.ownerDocument.createTreeWalker(root, NodeFilter.SHOW_TEXT);
  for (let node = walker.nextNode(); node; node = walker.nextNode()) {
    const text = node.nodeValue?.trim();
    if (text && node.parentElement) yield { text, element: node.parentElement };
  }
}

/** The first `length` units, or the last if it is negative. @param {string} text @param {number} length */
function clip(text, length) {
  return (length < 0 ? text.slice(length) : text.slice(0, length)).toWellFormed();
}

/** Tells two texts apart without sending them. @param {string} text */
function digest(text) {
  let hash = 0;
  for (let at = 0; at < text.length; at++) hash = (Math.imul(hash, 31) + text.charCodeAt(at)) | 0;
  return text && `${String(text.length)}:${String(hash)}`;
}

/**
 * Lets Lexical and React render. Unlike a timer, this is not slowed in a hidden window, and no
 * keystroke or click of the user's can come in between.
 */
async function microtasks() {
  for (let turn = 0; turn < 20; turn++) await Promise.resolve();
}

// Whether the editor holds the text that was pasted into it.
/* exported readsBackAs */

const LIST_MARKER = /^([-*+•]|\d+[.)])/;

/**
 * White space does not count, since a rich-text editor has line breaks of its own. The composer
 * may also have made lists, which hide their markers, and links, which may hide their address.
 * Every other character must be there, and nothing else.
 * @param {Element} editor @param {string} text
 */
function readsBackAs(editor, text) {
  const expected = withoutSpaces(text);
  return placesAfter(editor, expected, [0]).includes(expected.length);
}

/**
 * Where in `expected` the part that `node` stands for can end, if it starts at one of `starts`.
 * @param {Node} node @param {string} expected @param {number[]} starts
 * @returns {number[]}
 */
function placesAfter(node, expected, starts) {
  const afterOneOf = (/** @type {string[]} */ forms) =>
    starts.flatMap((start) =>
      forms.filter((form) => expected.startsWith(form, start)).map((form) => start + form.length),
    );
  if (node.nodeType === Node.TEXT_NODE) return afterOneOf([withoutSpaces(node.nodeValue ?? "")]);
  if (node.nodeType !== Node.ELEMENT_NODE) return starts;

  const element = /** @type {Element} */ (node);
  if (element.matches("a[href]")) return [...new Set(afterOneOf(sourcesOfLink(element)))];
  let places = starts;
  if (element.tagName === "LI") {
    const afterMarker = (/** @type {number} */ start) =>
      start + (LIST_MARKER.exec(expected.slice(start, start + 12))?.[0].length ?? 0);
    places = [...new Set([...starts, ...starts.map(afterMarker)])];
  }
  for (const child of element.childNodes) places = placesAfter(child, expected, places);
  return places;
}

/** The texts from which the composer can have made this link. @param {Element} link */
function sourcesOfLink(link) {
  const label = withoutSpaces(link.textContent);
  const href = withoutSpaces(link.getAttribute("href") ?? "");
  const addresses = [href, href.replace(/\/$/, "")];
  return [label, ...addresses.flatMap((it) => [it, `<${it}>`, `[${label}](${it})`])];
}

/** @param {string} text */
function withoutSpaces(text) {
  return text.replace(/[\s\u200b]+/g, "");
}

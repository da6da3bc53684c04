// Markdown as elements. Nothing in the text is ever parsed as HTML, loaded or navigated to.

import MarkdownIt, { type Token } from "markdown-it";

import type { ContentContext } from "./contentContext";

const parser = new MarkdownIt({ html: false, breaks: true });
// Addresses are only ever copied, so the file: links that agents write are as safe as any.
parser.validateLink = () => true;

export function render(markdown: string, contentContext: ContentContext): DocumentFragment {
  const root = document.createDocumentFragment();
  const open: ParentNode[] = [root];

  function element(tag: string, ...children: (Node | string)[]) {
    const made = document.createElement(tag);
    made.append(...children);
    return made;
  }

  function link(address: string, ...children: (Node | string)[]) {
    const made = element("a", ...children);
    Object.assign(made, { title: `Copy ${address}`, role: "button", tabIndex: 0 });
    made.onclick = () => contentContext.copy(address);
    made.onkeydown = (event) => {
      if (event.key === "Enter") made.click();
    };
    return made;
  }

  function node(token: Token): HTMLElement {
    const attribute = (name: string) => String(token.attrGet(name) ?? "");
    switch (token.type) {
      case "link_open":
        return link(attribute("href"));
      case "image":
        return link(attribute("src"), `Image: ${token.content || attribute("src")}`);
      case "code_inline":
        return element("code", token.content);
      case "code_block":
      case "fence":
        return element("pre", token.content);
      case "heading_open":
        // Below the page's own headings.
        return element(token.tag < "h3" ? "h4" : "h5");
      case "ordered_list_open":
        return Object.assign(element("ol"), { start: Number(attribute("start") || 1) });
      default: {
        const made = token.tag ? element(token.tag) : element("span", token.content);
        made.style.textAlign = attribute("style").replace("text-align:", "");
        return made;
      }
    }
  }

  const blocks = parser.parse(markdown, {});
  for (const token of blocks.flatMap((it) => (it.type === "inline" ? (it.children ?? []) : it))) {
    if (token.hidden) continue;
    if (token.nesting < 0) open.pop();
    else {
      const made = node(token);
      open.at(-1)?.append(made);
      if (token.nesting > 0) open.push(made);
    }
  }
  return root;
}

// The lists and links that the late composer makes of plain text, and the way back to that text.

import { $createLinkNode } from "@lexical/link";
import { $createListItemNode, $createListNode, $isListNode } from "@lexical/list";
import {
  $createParagraphNode,
  $createTextNode,
  $getRoot,
  type ElementNode,
  type LexicalNode,
} from "lexical";

const LIST_ITEM = /^(?:-|(\d+)\.) (.*)$/;
const URL_PATTERN = /(https?:\/\/\S+)/;

/** Replaces what the editor holds. */
export function $insertFormatted(text: string) {
  const root = $getRoot().clear();
  for (const line of text.split("\n")) {
    const [, number, item] = LIST_ITEM.exec(line) ?? [];
    if (item === undefined) {
      root.append($withLinks($createParagraphNode(), line));
      continue;
    }
    const type = number === undefined ? "bullet" : "number";
    const last = root.getLastChild();
    const continues = $isListNode(last) && last.getListType() === type;
    const list = continues ? last : $createListNode(type, Number(number ?? 1));
    list.append($withLinks($createListItemNode(), item));
    if (!continues) root.append(list);
  }
  root.selectEnd();
}

function $withLinks(block: ElementNode, line: string): ElementNode {
  for (const piece of line.split(URL_PATTERN).filter(Boolean)) {
    const text = $createTextNode(piece);
    block.append(URL_PATTERN.test(piece) ? $createLinkNode(piece).append(text) : text);
  }
  return block;
}

/** A block as the text that is sent. */
export function $sourceOf(block: LexicalNode): string {
  if (!$isListNode(block)) return block.getTextContent();
  const marker = (index: number) =>
    block.getListType() === "number" ? `${String(block.getStart() + index)}.` : "-";
  const items = block.getChildren();
  return items.map((item, index) => `${marker(index)} ${item.getTextContent()}`).join("\n");
}

// Splits the lines of a patch into tokens of their language. It is loaded with the first diff.

import { common, createLowlight } from "lowlight";

import type { PatchLine } from "./patch";

export interface Token {
  text: string;
  /** The class that highlight.js gives it, such as `hljs-keyword`. */
  kind?: string;
}

type Nodes = ReturnType<typeof lowlight.highlight>["children"];

const lowlight = createLowlight(common);
lowlight.registerAlias({ xml: ["svelte", "vue"], javascript: ["mts", "cts"] });

/** A longer line is minified or data, on which a grammar can take very long. */
const MOST_LINE_CHARS = 1000;

/** The tokens of each line, for those that have any. */
export function tokensOf(path: string, lines: PatchLine[]): Map<PatchLine, Token[]> {
  const tokens = new Map<PatchLine, Token[]>();
  const language = path.split(/[./]/).at(-1)?.toLowerCase() ?? "";
  if (!lowlight.registered(language)) return tokens;
  for (const hunk of hunks(lines)) {
    // Each side is code by itself, while the two together are not.
    for (const other of ["added", "removed"]) {
      const side = hunk.filter((it) => it.kind !== other && it.text.length <= MOST_LINE_CHARS);
      const tree = lowlight.highlight(language, side.map((line) => line.text).join("\n"));
      const split: Token[][] = [[]];
      collect(tree.children, undefined, split);
      for (const [index, line] of side.entries()) tokens.set(line, split[index] ?? []);
    }
  }
  return tokens;
}

function hunks(lines: PatchLine[]): PatchLine[][] {
  const all: PatchLine[][] = [];
  for (const line of lines) {
    if (line.kind === "heading") all.push([]);
    else all.at(-1)?.push(line);
  }
  return all;
}

function collect(nodes: Nodes, kind: string | undefined, lines: Token[][]) {
  for (const node of nodes) {
    if (node.type === "element") {
      const classes = node.properties.className;
      collect(node.children, Array.isArray(classes) ? String(classes[0]) : kind, lines);
    } else if (node.type === "text") {
      for (const [index, text] of node.value.split("\n").entries()) {
        if (index > 0) lines.push([]);
        if (text) lines.at(-1)?.push({ text, kind });
      }
    }
  }
}

// Reads a patch of git's into lines, each with its number in the old and in the new file.

export interface PatchLine {
  kind: "added" | "removed" | "context" | "heading";
  text: string;
  old?: number;
  new?: number;
}

const HUNK = /^@@ -(\d+)(?:,\d+)? \+(\d+)/;
const TELLING = /^(old mode|new mode|Binary files) /;
/** These would show as nothing, or reorder the code around them. */
const HIDDEN = /(?![\t])[\p{Cc}\u202a-\u202e\u2066-\u2069]/gu;

export function patchLines(patch: string): PatchLine[] {
  const lines: PatchLine[] = [];
  let next: { old: number; new: number } | undefined;
  for (const line of patch.split("\n")) {
    const hunk = HUNK.exec(line);
    const text = visible(line.slice(1));
    if (hunk) {
      next = { old: Number(hunk[1]), new: Number(hunk[2]) };
      lines.push({ kind: "heading", text: visible(line) });
    } else if (line.startsWith("diff --git ")) {
      next = undefined;
    } else if (!next) {
      if (TELLING.test(line)) lines.push({ kind: "heading", text: visible(line) });
    } else if (line.startsWith("+")) {
      lines.push({ kind: "added", text, new: next.new++ });
    } else if (line.startsWith("-")) {
      lines.push({ kind: "removed", text, old: next.old++ });
    } else if (line.startsWith(" ")) {
      lines.push({ kind: "context", text, old: next.old++, new: next.new++ });
    } else if (line.startsWith("\\")) {
      lines.push({ kind: "heading", text: text.trim() });
    }
  }
  return lines;
}

function visible(text: string): string {
  return text.replace(/\r$/, "").replace(HIDDEN, "\ufffd");
}

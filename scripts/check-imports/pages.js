// What the TypeScript and Svelte files import of each other.

import { readFileSync } from "node:fs";
import { dirname, join } from "node:path";

/** @param {string[]} files @returns {Map<string, Set<string>>} */
export function importsOfPages(files) {
  return new Map(files.map((file) => [file, new Set(importsOfPage(file, files))]));
}

/** @param {string} file @param {string[]} files */
function importsOfPage(file, files) {
  const text = readFileSync(file, "utf8");
  const imported = [];
  for (const [, specifier = ""] of text.matchAll(/\b(?:from|import)\s*\(?"(\.[^"]*)"/g)) {
    const path = join(dirname(file), specifier);
    const candidates = [path, `${path}.ts`, join(path, "index.ts")];
    imported.push(...candidates.filter((candidate) => files.includes(candidate)));
  }
  return imported;
}

// Fails if source files import each other in a circle: the pages, the app's Rust, or a crate's.
// Imports of types count. A file may import itself, as a recursive component does.

import { readdirSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

import { importsOfPages } from "./pages.js";
import { importsOfCrate } from "./rust.js";

process.chdir(fileURLToPath(new URL("../..", import.meta.url)));

/** @param {string} folder @param {RegExp} pattern */
function filesIn(folder, pattern) {
  const names = readdirSync(folder, { recursive: true, encoding: "utf8" });
  return names.filter((name) => pattern.test(name)).map((name) => join(folder, name));
}

/** @param {Map<string, Set<string>>} imports What each file imports. */
function reportCircles(imports) {
  const visited = new Set();
  /** @param {string} file @param {string[]} importers The way that led to it. */
  function visit(file, importers) {
    if (importers.includes(file)) {
      const circle = [...importers.slice(importers.indexOf(file)), file];
      console.error(`These files import each other in a circle: ${circle.join(" → ")}`);
      process.exitCode = 1;
    }
    if (visited.has(file)) return;
    visited.add(file);
    for (const imported of imports.get(file) ?? []) {
      if (imported !== file) visit(imported, [...importers, file]);
    }
  }
  for (const file of imports.keys()) visit(file, []);
}

reportCircles(importsOfPages(filesIn(join("ui", "src"), /\.(ts|svelte)$/)));

const app = join("src-tauri", "src");
reportCircles(importsOfCrate(join(app, "app.rs"), filesIn(app, /\.rs$/), { isProgram: true }));

for (const name of readdirSync(join("src-tauri", "crates"))) {
  const folder = join("src-tauri", "crates", name, "src");
  reportCircles(importsOfCrate(join(folder, "lib.rs"), filesIn(folder, /\.rs$/)));
}

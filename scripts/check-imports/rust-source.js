// Reads the paths that a Rust file names, outside its comments, strings and tests.

/**
 * @typedef {{ path: string[], name: string, isPublic: boolean }} Use
 * @typedef {{ uses: Use[], paths: string[][], submodules: string[], testModules: string[] }} Source
 */

const TEXT = /\br(#*)".*?"\1|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])'|\/\/[^\n]*|\/\*.*?\*\//gs;
const VISIBILITY = String.raw`pub(?:\([\w :]+\))? `;
const TEST_ATTRIBUTE = String.raw`#\[cfg\((?:all\()?test\b[^\n]*\s*(?:${VISIBILITY})?`;
/** It ends at the first closing brace in the margin, as rustfmt writes it. */
const TEST_MODULE = new RegExp(String.raw`${TEST_ATTRIBUTE}mod (\w+)(?:;| \{.*?\n\})`, "gs");
const USE = new RegExp(String.raw`(${VISIBILITY})?\buse ([^;]+);`, "g");

/** @param {string} text @returns {Source} */
export function readSource(text) {
  const codeWithTests = text.replace(TEXT, " ");
  const testModules = Array.from(codeWithTests.matchAll(TEST_MODULE), ([, name = ""]) => name);
  const code = codeWithTests.replace(TEST_MODULE, "");
  const body = code.replace(USE, "").replace(/pub\(in [^)]*\)/g, "");
  const uses = [];
  for (const [, visibility, tree = ""] of code.matchAll(USE)) {
    for (const item of expandBraces(tree).split(",")) {
      const [written = "", alias] = item.trim().split(" as ");
      const path = written.replace(/::self$/, "").split("::");
      uses.push({ path, name: alias ?? path.at(-1) ?? "", isPublic: visibility !== undefined });
    }
  }
  // What a file only passes on to others, it does not depend on.
  const words = new Set(body.split(/\W+/));
  const paths = uses.filter((use) => !use.isPublic || words.has(use.name)).map((use) => use.path);
  for (const [path] of body.matchAll(/(?<![:\w])[a-z_]\w*(?:::\w+)+/g)) {
    paths.push(path.split("::"));
  }
  const submodules = Array.from(body.matchAll(/\bmod (\w+);/g), ([, name = ""]) => name);
  return { uses, paths, submodules, testModules };
}

/** Rewrites each `a::{b, c}` as `a::b, a::c`. @param {string} tree @returns {string} */
function expandBraces(tree) {
  const group = /([\w:]+::)\{([^{}]*)\}/.exec(tree);
  if (!group) return tree;
  const [whole, prefix = "", list = ""] = group;
  const items = list.split(",").filter((item) => item.trim() !== "");
  return expandBraces(tree.replace(whole, items.map((item) => prefix + item.trim()).join(", ")));
}

// What the files of one Rust crate import of each other. A re-export is followed to the file that
// defines the item.

import { readFileSync } from "node:fs";
import { dirname, join } from "node:path";

import { readSource } from "./rust-source.js";

/**
 * @typedef {object} Module
 * @property {string} file
 * @property {import("./rust-source.js").Source} source
 * @property {Module | undefined} parent
 * @property {Map<string, Module>} children
 */

/** A longer chain of re-exports is a name that refers to itself. */
const MOST_REEXPORTS = 10;

/**
 * In a program, to declare a module is to import it, as nothing else could use it.
 *
 * @param {string} rootFile @param {string[]} files @returns {Map<string, Set<string>>}
 */
export function importsOfCrate(rootFile, files, { isProgram = false } = {}) {
  /** @type {Map<string, Set<string>>} */
  const imports = new Map();
  const modules = [readModule(rootFile, dirname(rootFile), undefined, files)];
  for (const module of modules) {
    const children = [...module.children.values()];
    modules.push(...children);
    const imported = new Set(isProgram ? children.map((child) => child.file) : []);
    for (const path of module.source.paths) {
      const definer = moduleThatDefines(module, path, MOST_REEXPORTS);
      if (definer) imported.add(definer.file);
    }
    imports.set(module.file, imported);
  }
  return imports;
}

/**
 * @param {string} file @param {string} folder That of its submodules.
 * @param {Module | undefined} parent @param {string[]} files @returns {Module}
 */
function readModule(file, folder, parent, files) {
  const source = readSource(readFileSync(file, "utf8"));
  /** @type {Module} */
  const module = { file, source, parent, children: new Map() };
  for (const name of source.submodules) {
    const candidates = [join(folder, `${name}.rs`), join(folder, name, "mod.rs")];
    const child = candidates.find((candidate) => files.includes(candidate));
    if (child) module.children.set(name, readModule(child, join(folder, name), module, files));
  }
  return module;
}

/**
 * Gives nothing for an item of another crate or of tests, and for a path that ends at a module.
 *
 * @param {Module} from @param {string[]} path @param {number} reexportsLeft
 * @returns {Module | undefined}
 */
function moduleThatDefines(from, path, reexportsLeft) {
  let module = from;
  for (const [position, name] of path.entries()) {
    const next = moduleNamed(module, name);
    if (next) {
      module = next;
      continue;
    }
    const use = module.source.uses.find((use) => use.name === name && use.path[0] !== name);
    if (use && name !== "*" && reexportsLeft > 0) {
      const longer = [...use.path, ...path.slice(position + 1)];
      return moduleThatDefines(module, longer, reexportsLeft - 1);
    }
    return position === 0 || module.source.testModules.includes(name) ? undefined : module;
  }
  return undefined;
}

/** @param {Module} from @param {string} name @returns {Module | undefined} */
function moduleNamed(from, name) {
  if (name === "self") return from;
  if (name === "super") return from.parent;
  if (name === "crate") return from.parent ? moduleNamed(from.parent, name) : from;
  return from.children.get(name);
}

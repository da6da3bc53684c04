// JSON Patch (RFC 6902), as far as trace files use it: add, remove and replace.

import { asObject, isBranch, isJsonObject, type JsonObject } from "../json";
import { DamagedLineError, MAX_DEPTH } from "./line";

const MAX_OPERATIONS = 10_000;

/**
 * Applies a chain of patches. The value and the patches are left as they are, and the result shares
 * all that it can with them: a branch is copied once, when the chain first changes it.
 */
export class Patcher {
  /** In a list, so that the whole value has a parent like any part of it. */
  readonly #root: unknown[];
  readonly #copies = new WeakSet<object>();

  constructor(value: unknown) {
    this.#root = [value];
  }

  get value(): unknown {
    return this.#root[0];
  }

  apply(patch: unknown) {
    if (!Array.isArray(patch)) throw new DamagedLineError("has a patch that is no list");
    if (patch.length > MAX_OPERATIONS) {
      throw new DamagedLineError(`has a patch of more than ${MAX_OPERATIONS} operations`);
    }
    for (const operation of patch) {
      if (!this.#perform(asObject(operation))) {
        const path = JSON.stringify(asObject(operation).path ?? null).slice(0, 80);
        throw new DamagedLineError(`has a patch that does not apply at ${path}`);
      }
    }
  }

  #perform({ op, path, value }: JsonObject): boolean {
    if (typeof path !== "string" || !/^(\/|$)/.test(path)) return false;
    const sets = (op === "add" || op === "replace") && value !== undefined;
    if (!sets && op !== "remove") return false;
    const keys = `0${path}`
      .split("/")
      .map((key) => key.replaceAll("~1", "/").replaceAll("~0", "~"));
    const last = keys.pop() ?? "";
    const parent = keys.length > MAX_DEPTH ? undefined : this.#writableBranch(keys);

    if (!parent || (op !== "add" && !hasOwnKey(parent, last))) return false;
    if (!Array.isArray(parent) || parent === this.#root || op === "replace") {
      if (sets) setOwnKey(parent, last, value);
      else Reflect.deleteProperty(parent, last);
    } else if (op === "remove") parent.splice(Number(last), 1);
    else if (last === "-" || last === String(parent.length)) parent.push(value);
    else if (hasOwnKey(parent, last)) parent.splice(Number(last), 0, value);
    else return false;
    return true;
  }

  /** The branch at these keys, made safe to change. */
  #writableBranch(keys: string[]): object | undefined {
    let parent: object = this.#root;
    for (const key of keys) {
      const child = hasOwnKey(parent, key) ? (parent as JsonObject)[key] : undefined;
      if (!isBranch(child)) return undefined;
      if (!this.#copies.has(child)) {
        const copy = isJsonObject(child) ? { ...child } : [...(child as unknown[])];
        this.#copies.add(copy);
        setOwnKey(parent, key, copy);
        parent = copy;
      } else parent = child;
    }
    return parent;
  }
}

/** Whether the JSON holds a key. Neither a prototype nor a list's `length` counts. */
function hasOwnKey(parent: object, key: string): boolean {
  return Object.prototype.propertyIsEnumerable.call(parent, key);
}

/** Sets a key. Unlike an assignment, this takes `__proto__` for a key like any other. */
function setOwnKey(parent: object, key: string, value: unknown) {
  Object.defineProperty(parent, key, {
    value,
    writable: true,
    enumerable: true,
    configurable: true,
  });
}

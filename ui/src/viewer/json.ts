// JSON of a shape that nobody has promised.

import { ExactNumber, stringifyExactly } from "./numbers";

export type JsonObject = Record<string, unknown>;

/** Whether a value is an object or an array. */
export function isBranch(value: unknown): value is object {
  return typeof value === "object" && value !== null && !(value instanceof ExactNumber);
}

export function isJsonObject(value: unknown): value is JsonObject {
  return isBranch(value) && !Array.isArray(value);
}

export const asObject = (value: unknown): JsonObject => (isJsonObject(value) ? value : {});
export const asArray = (value: unknown): unknown[] => (Array.isArray(value) ? value : []);
export const asString = (value: unknown) => (typeof value === "string" ? value : undefined);

/** The members of an object or an array. Other values have none. */
export function entriesOf(value: unknown): [string, unknown][] {
  return isBranch(value) ? Object.entries(value) : [];
}

/** Compares two values, whatever the order of their keys. */
export function deepEqual(one: unknown, other: unknown): boolean {
  if (one === other) return true;
  if (one instanceof ExactNumber && other instanceof ExactNumber)
    return one.digits === other.digits;
  if (Array.isArray(one) && Array.isArray(other)) {
    return one.length === other.length && one.every((item, index) => deepEqual(item, other[index]));
  }
  if (!isJsonObject(one) || !isJsonObject(other)) return false;
  const keys = Object.keys(one);
  return (
    keys.length === Object.keys(other).length &&
    keys.every((key) => Object.hasOwn(other, key) && deepEqual(one[key], other[key]))
  );
}

/** A string as it is, and anything else as indented JSON. */
export function prettyPrint(value: unknown): string {
  return value === undefined ? "" : (asString(value) ?? stringifyExactly(value, 2));
}

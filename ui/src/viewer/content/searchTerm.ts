// The text that the user is looking for, in any letter case.

import { isJsonObject } from "../json";

/** How many hits are marked in one text. More would only cost time. */
const MAX_MARKS = 200;

export class SearchTerm {
  readonly #pattern: RegExp;

  constructor(readonly text: string) {
    this.#pattern = new RegExp(`(${text.replace(/[$()*+.?[\\\]^{|}]/g, "\\$&")})`, "iu");
  }

  /** Finds the first hit in a text, or gives -1. */
  indexIn(text: string): number {
    return text.search(this.#pattern);
  }

  /** Whether any key or value has a hit. */
  isIn(value: unknown): boolean {
    if (Array.isArray(value)) return value.some((item) => this.isIn(item));
    if (isJsonObject(value)) return this.isIn(Object.entries(value));
    const text = typeof value === "string" ? value : (JSON.stringify(value) as string | undefined);
    return text !== undefined && this.#pattern.test(text);
  }

  /** The text in pieces, of which every second is a hit. */
  split(text: string): string[] {
    const pieces = text.split(this.#pattern);
    const rest = pieces.splice(Math.min(2 * MAX_MARKS, pieces.length - 1)).join("");
    return [...pieces, rest];
  }
}

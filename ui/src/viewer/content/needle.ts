// The text that the user is looking for, in any letter case.

import { isFields } from "../json";

/** More marks in one text would only cost time. */
const MOST_MARKS = 200;

export class Needle {
  readonly #pattern: RegExp;

  constructor(readonly text: string) {
    this.#pattern = new RegExp(`(${text.replace(/[$()*+.?[\\\]^{|}]/g, "\\$&")})`, "iu");
  }

  /** -1 if it is not there. */
  placeIn(text: string): number {
    return text.search(this.#pattern);
  }

  /** In any key or value. */
  isIn(value: unknown): boolean {
    if (Array.isArray(value)) return value.some((item) => this.isIn(item));
    if (isFields(value)) return this.isIn(Object.entries(value));
    const text = typeof value === "string" ? value : (JSON.stringify(value) as string | undefined);
    return text !== undefined && this.#pattern.test(text);
  }

  /** The text in pieces, of which every second is a hit. */
  split(text: string): string[] {
    const pieces = text.split(this.#pattern);
    const rest = pieces.splice(Math.min(2 * MOST_MARKS, pieces.length - 1)).join("");
    return [...pieces, rest];
  }
}

// The text that the user is looking for, in any letter case.

import { isJsonObject, prettyPrint } from "../json";
import { isOpaqueKey } from "../wire/tools";

export class SearchTerm {
  readonly #pattern: RegExp;

  constructor(readonly text: string) {
    this.#pattern = new RegExp(`(${text.replace(/[$()*+.?[\\\]^{|}]/g, "\\$&")})`, "iu");
  }

  /** Finds the first hit in a text, or gives -1. */
  indexIn(text: string): number {
    return text.search(this.#pattern);
  }

  /** Whether any key or value has a hit. Signatures and images are not searched. */
  isIn(value: unknown): boolean {
    if (Array.isArray(value)) return value.some((item) => this.isIn(item));
    if (isJsonObject(value)) {
      return Object.entries(value).some((member) => !isOpaqueKey(member[0]) && this.isIn(member));
    }
    return this.#pattern.test(prettyPrint(value));
  }

  /** The text in pieces, of which every second is a hit. */
  split(text: string): string[] {
    return text.split(this.#pattern);
  }
}

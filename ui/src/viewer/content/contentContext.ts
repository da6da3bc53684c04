// What any piece of content may ask of the view that it is in.

import { createContext } from "svelte";

import type { SearchTerm } from "./searchTerm";

export interface ContentContext {
  /** What to mark, and to unfold for. */
  readonly searchTerm: SearchTerm | undefined;
  copy(text: string): void;
}

export const [getContentContext, setContentContext] = createContext<ContentContext>();

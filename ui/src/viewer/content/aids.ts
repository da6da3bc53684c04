// What any piece of content may ask of the view that it is in.

import { createContext } from "svelte";

import type { Needle } from "./needle";

export interface Aids {
  /** What to mark, and to unfold for. */
  readonly needle: Needle | undefined;
  copy(text: string): void;
}

export const [getAids, setAids] = createContext<Aids>();

// Steps through a search's hits on the page, and unfolds those that are not built yet.

import { tick } from "svelte";

/** Hits, and what stands for hits that are folded away. */
const STOPS = "mark, [data-hidden-hits]";

/** Ends the search for a hit that unfolding never brings out. */
const MOST_UNFOLDINGS = 2000;

/** By the element that stands for them, how to show some hidden hits. */
export const unfolders = new WeakMap<Element, () => void>();

export interface HitCount {
  /** From 1. */
  current: number;
  built: number;
  /** Whether more hits are folded away. */
  hasMore: boolean;
}

/** Moves to the next or the previous hit inside `panel`. Gives nothing if there is none. */
export async function stepToHit(panel: Element, direction: 1 | -1): Promise<HitCount | undefined> {
  const stops = () => {
    const all = [...panel.querySelectorAll(STOPS)];
    return direction > 0 ? all : all.reverse();
  };
  // Unfolding builds only further on, so the number of stops behind stays the same.
  const next = stops().findIndex((stop) => stop.hasAttribute("aria-current")) + 1;
  for (let unfoldings = 0; unfoldings < MOST_UNFOLDINGS; unfoldings++) {
    const stop = stops()[next];
    if (!stop) return undefined;
    const unfold = unfolders.get(stop);
    if (!unfold) return makeCurrent(panel, stop);
    unfold();
    await tick();
  }
  return undefined;
}

/** Makes the next step begin at an end of `panel`. */
export function forgetCurrentHit(panel: Element) {
  panel.querySelector("mark[aria-current]")?.removeAttribute("aria-current");
}

function makeCurrent(panel: Element, hit: Element): HitCount {
  forgetCurrentHit(panel);
  hit.setAttribute("aria-current", "true");
  hit.scrollIntoView({ block: "center" });
  const marks: Element[] = [...panel.querySelectorAll("mark")];
  const hasMore = panel.querySelectorAll(STOPS).length > marks.length;
  return { current: marks.indexOf(hit) + 1, built: marks.length, hasMore };
}

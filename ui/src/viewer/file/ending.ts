// The comment before the records that says how the recording ended. Older files have none.

import type { Head } from "../../lib/bindings";
import { asObject } from "../json";

const OPENING = " recording ";

/** What to say of an unfinished trace. A page cannot see whether a recorder still holds its file. */
const UNFINISHED =
  "The recorder had not finished this trace when the page was loaded, so its last calls may be " +
  "missing. If it is still running, reload. Otherwise it was killed, or could not write to the disk.";

export function isEnding(node: Node | null): node is Comment {
  return node instanceof Comment && node.substringData(0, OPENING.length) === OPENING;
}

/** What stands for the calls that are missing at the end, unless the file is whole. */
export function gapAtEnd(ending: Comment): Head | undefined {
  let said: unknown;
  try {
    said = JSON.parse(ending.data.slice(OPENING.length));
  } catch {
    return undefined;
  }
  const { finished, lostAtEnd } = asObject(said);
  const gap: Head = { label: "GAP", endpoint: "" };
  if (typeof lostAtEnd === "number" && lostAtEnd > 0) gap.lostBefore = lostAtEnd;
  if (finished === false) gap.incomplete = UNFINISHED;
  return gap.lostBefore || gap.incomplete ? gap : undefined;
}

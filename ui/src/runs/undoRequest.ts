import type { UndoRequest } from "../lib/bindings";

/** An undo that keeps the user's edits. With no `paths` it is of all files. */
export function undoRequest(to: number | "last" | null, paths: string[]): UndoRequest {
  const moment = to === "last" ? { to: null, last: true } : { to, last: false };
  return { ...moment, paths, discard_mine: false, keep_command_changes: false, except: [] };
}

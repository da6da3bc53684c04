import type { UndoRequest } from "../lib/bindings";

/** An undo that keeps the user's edits. With no `paths` it is of all files. */
export function undoRequest(to: number | null, paths: string[]): UndoRequest {
  return { to, paths, discard_mine: false, keep_command_changes: false, except: [] };
}

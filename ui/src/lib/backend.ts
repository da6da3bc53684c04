// The pages' only way to Tauri: the commands generated from `src-tauri/src/commands`, each of which
// rejects with a `Problem`, and the few things that a window asks of Tauri itself.

import { type DragDropEvent, getCurrentWebview } from "@tauri-apps/api/webview";
import { getCurrentWindow } from "@tauri-apps/api/window";

import type { Problem } from "./bindings";

export * from "./bindings";

export const isActionsWindow = () => getCurrentWindow().label.startsWith("actions-");

export const onDrag = (handle: (event: DragDropEvent) => void) =>
  getCurrentWebview().onDragDropEvent((event) => handle(event.payload));

/** Turns what a command rejected with into a `Problem`. Tauri's own errors are plain text. */
export function asProblem(error: unknown): Problem {
  if (typeof error === "object" && error !== null && "fix" in error) return error as Problem;
  return { code: "desktop", message: String(error), fix: "Restart Perigee and try again." };
}

// Keeps the user's place for as long as the browser's tab is open. A browser may refuse that.

import type { Place } from "../place";

export function loadPlace(): Place | undefined {
  try {
    return (JSON.parse(sessionStorage.getItem(location.href) ?? "null") as Place) ?? undefined;
  } catch {
    return undefined;
  }
}

export function savePlace(place: Place) {
  try {
    sessionStorage.setItem(location.href, JSON.stringify(place));
  } catch {
    // The trace then opens on its last call again.
  }
}

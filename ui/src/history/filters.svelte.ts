// What the list of conversations is narrowed to. It stays while one of them is looked at.

import { app } from "../lib/app.svelte";
import type { ConversationOrder } from "../lib/bindings";

export const filters = $state({
  /** It is also marked in a conversation that is opened from the list. */
  text: "",
  project: null as string | null,
  /** How many days it reaches back. */
  days: null as number | null,
  order: "last_active" as ConversationOrder,
  tracedOnly: false,
});

export function showList() {
  app.show(filters.tracedOnly ? { name: "traces", files: [] } : { name: "conversations" });
}

export function clearFilters() {
  Object.assign(filters, { text: "", project: null, days: null, tracedOnly: false });
}

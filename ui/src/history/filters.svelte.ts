// What the list of conversations is narrowed to. It stays while one of them is looked at.

import { app } from "../lib/app.svelte";
import type { ConversationOrder } from "../lib/bindings";

interface Filters {
  /** It is also marked in a conversation that is opened from the list. */
  text: string;
  project: string | null;
  /** How many days it reaches back. */
  days: number | null;
  order: ConversationOrder;
  tracedOnly: boolean;
}

const NOT_NARROWED = { text: "", project: null, days: null, tracedOnly: false };

export const filters = $state<Filters>({ ...NOT_NARROWED, order: "last_active" });

export function showList() {
  app.show(filters.tracedOnly ? { name: "traces", files: [] } : { name: "conversations" });
}

export function clearFilters() {
  Object.assign(filters, NOT_NARROWED);
}

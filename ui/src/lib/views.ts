// The window's five views, and the places within each.

import type { Page } from "./app.svelte";
import type { IconName } from "./icons";

interface MainView {
  label: string;
  icon: IconName;
  /** Where a click on it leads. */
  page: Page;
  tabs?: [label: string, page: Page][];
}

export const views = {
  runs: { label: "Runs", icon: "loop", page: { name: "runs", run: null } },
  quota: {
    label: "Quota",
    icon: "gauge",
    page: { name: "quota" },
    tabs: [
      ["Remaining", { name: "quota" }],
      ["Usage", { name: "usage" }],
    ],
  },
  conversations: { label: "Conversations", icon: "chat", page: { name: "conversations" } },
  settings: {
    label: "Settings",
    icon: "sliders",
    page: { name: "settings" },
    tabs: [
      ["General", { name: "settings" }],
      ["Tracing", { name: "tracing" }],
      ["Editors", { name: "editors" }],
    ],
  },
  diagnostics: {
    label: "Diagnostics",
    icon: "heart",
    page: { name: "doctor" },
    tabs: [
      ["Doctor", { name: "doctor" }],
      ["Antigravity", { name: "antigravity" }],
      ["Log", { name: "log" }],
    ],
  },
} satisfies Record<string, MainView>;

const owners: Record<Page["name"], MainView | undefined> = {
  welcome: undefined,
  runs: views.runs,
  new: views.runs,
  check: views.runs,
  quota: views.quota,
  usage: views.quota,
  conversations: views.conversations,
  conversation: views.conversations,
  traces: views.conversations,
  latest_trace: views.conversations,
  settings: views.settings,
  tracing: views.settings,
  editors: views.settings,
  doctor: views.diagnostics,
  antigravity: views.diagnostics,
  log: views.diagnostics,
};

/** Finds the view that a page belongs to. The first screen is in none. */
export const viewOf = (page: Page) => owners[page.name];

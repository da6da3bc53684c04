// Ways into the settings from elsewhere in the window.

import { app } from "../lib/app.svelte";
import * as backend from "../lib/backend";
import type { Section } from "./fields";

const programs = { "antigravity.path": "Antigravity", "antigravity.agy": "agy" };

export type ProgramSetting = keyof typeof programs;

export const isProgram = (name: string): name is ProgramSetting => name in programs;

/** The section that the Settings view is to open with. */
export const requested = $state<{ section?: Section }>({});

export function showSettings(section: Section) {
  requested.section = section;
  app.relaunch = undefined;
  app.show({ name: "settings" });
}

/** Asks where a program is, and saves the answer. */
export async function browseFor(name: ProgramSetting) {
  const path = await backend.pickProgram(`Where is ${programs[name]}?`);
  if (path === null) return;
  await backend.setSetting(name, path);
  if (name === "antigravity.path") await backend.apps();
}

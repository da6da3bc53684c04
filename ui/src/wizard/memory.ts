// Keeps the wizard's unsent draft, and each project's last choices, beyond the window's life.

import * as backend from "../lib/backend";
import { type Choices, draft } from "../lib/draft.svelte";

const MOST_PROJECTS = 100;

interface Memory {
  unsent: { folder: string; task: string; tasks: string; chosenFor: string; choices: Choices };
  /** By folder, the latest first. */
  projects: [string, Choices][];
}

let projects: Memory["projects"] = [];
let saved: string | undefined;
let wanted: string | undefined;
let isSaving = false;

/** Fills the draft as it was left. A memory that cannot be read is forgotten. */
export async function recall() {
  try {
    const text = await backend.wizardMemory();
    if (!text) return;
    const memory = JSON.parse(text) as Memory;
    const { folder, task, tasks, chosenFor, choices } = memory.unsent;
    projects = [...memory.projects];
    draft.choose(choices);
    Object.assign(draft, { folder, task, tasks, chosenFor });
    saved = text;
  } catch (error) {
    console.warn("The wizard's memory cannot be read.", error);
  }
}

/** Saves the draft at once, since the window may close at any moment. */
export function remember() {
  const { folder, task, tasks, chosenFor, choices } = draft;
  const memory: Memory = { unsent: { folder, task, tasks, chosenFor, choices }, projects };
  wanted = JSON.stringify(memory);
  if (!isSaving) void save();
}

/** Gives the draft the choices of the project's last run. A new project keeps only the agent. */
export function switchTo(dir: string) {
  if (dir === draft.chosenFor) return;
  const last = projects.find(([folder]) => folder === dir)?.[1];
  const { agent, signIn, agentCommand, model, fallback } = draft.choices;
  if (last) draft.choose(last);
  else if (draft.chosenFor) draft.choose({ agent, signIn, agentCommand, model, fallback });
  draft.chosenFor = dir;
}

/** Keeps the choices of a run that has started, and forgets what belongs to its task. */
export function noteStarted(dir: string) {
  draft.task = draft.tasks = "";
  draft.limits.allowTestChanges = false;
  const others = projects.filter(([folder]) => folder !== dir);
  projects = [[dir, draft.choices], ...others.slice(0, MOST_PROJECTS - 1)];
  remember();
}

async function save() {
  isSaving = true;
  try {
    while (wanted !== undefined && wanted !== saved) {
      const text = wanted;
      await backend.saveWizardMemory(text);
      saved = text;
    }
  } catch (error) {
    console.warn("The wizard's memory cannot be saved.", error);
  }
  isSaving = false;
}

import type { Until } from "./bindings";

/** What the wizard holds. It outlives the view, so a look at another one loses nothing. */
class Draft {
  folder = $state("");
  task = $state("");
  until = $state<Until>("tests");
  /** Commands that the user typed, in place of the detected ones. */
  commands = $state<Partial<Record<Until, string>>>({});
  /** The folder for which they were typed. */
  commandsFor = "";
  /** Undefined stands for the number in settings; null for an empty field. */
  iterations = $state<number | null>();
  goOn = $state(false);
}

export const draft = new Draft();

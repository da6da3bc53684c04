<!-- A problem's cause and fix, with the button that applies the fix if there is one. -->
<script lang="ts" module>
  import type { Action, Code, View } from "../lib/bindings";

  interface Remedy {
    label: string;
    action: Action;
  }

  const show = (label: string, view: View): Remedy => ({ label, action: { name: "show", view } });
  const relaunch = show("Enable CDP and relaunch…", { name: "relaunch", cdp: true });
  const debug = show("Debug CDP", { name: "antigravity" });
  const runs = show("Show runs", { name: "runs", run: null });
  const settings: Remedy = { label: "Open the settings file", action: { name: "open_settings" } };

  const remedies: Partial<Record<Code, Remedy>> = {
    settings,
    agy_not_found: show("Open Settings", { name: "settings" }),
    no_api_key: show("Open Settings", { name: "settings" }),
    account_risk: show("Open Settings", { name: "settings" }),
    antigravity_not_found: settings,
    no_free_port: settings,
    antigravity_not_running: relaunch,
    debug_port_closed: relaunch,
    ambiguous_install: show("Choose an app", { name: "antigravity" }),
    not_antigravity: debug,
    connection_lost: debug,
    unknown_panel: debug,
    prompt_not_delivered: debug,
    folder_in_use: runs,
    window_in_use: runs,
  };
</script>

<script lang="ts">
  import type { Snippet } from "svelte";

  import { app } from "../lib/app.svelte";
  import type { Problem } from "../lib/bindings";
  import Note from "./Note.svelte";
  import Sentence from "./Sentence.svelte";

  const { problem, children }: { problem: Problem; children?: Snippet } = $props();
  const remedy = $derived(remedies[problem.code]);
  const leadsHere = $derived(
    remedy?.action.name === "show" && remedy.action.view.name === app.page.name,
  );
</script>

<Note tone="bad">
  <p><strong><Sentence text={problem.message} /></strong></p>
  <p><Sentence text={problem.fix} /></p>
  {#snippet buttons()}
    {#if remedy && !leadsHere}
      <button type="button" onclick={() => app.perform(remedy.action)}>{remedy.label}</button>
    {/if}
    {@render children?.()}
  {/snippet}
</Note>

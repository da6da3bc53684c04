<!-- A problem's cause, what to do about it, and the buttons that do it. -->
<script lang="ts">
  import type { Snippet } from "svelte";

  import type { Problem } from "../lib/bindings";
  import { helpWith } from "../problems/remedies";
  import Remedies from "../problems/Remedies.svelte";
  import { withoutSettingKeys, withoutTerminalSteps } from "../problems/wording";
  import Note from "./Note.svelte";
  import Sentence from "./Sentence.svelte";

  interface Props {
    problem: Problem;
    /** Asks again for what failed, once a button may have mended it. */
    onmended?: () => unknown;
    /** Gives the note a "Try again" button, where the page has none of its own. */
    onretry?: () => unknown;
    children?: Snippet;
  }

  const { problem, onretry, onmended = onretry, children }: Props = $props();
  const { advice, remedies } = $derived(helpWith(problem));
  const cause = $derived(withoutSettingKeys(problem.message));
</script>

<Note tone="bad">
  <p><strong><Sentence text={cause} /></strong></p>
  <p class="fix"><Sentence text={advice ?? withoutTerminalSteps(problem.fix)} /></p>
  {#snippet buttons()}
    <Remedies {remedies} onapplied={onmended} />
    {#if onretry}<button type="button" onclick={() => onretry()}>Try again</button>{/if}
    {@render children?.()}
  {/snippet}
</Note>

<!-- The switch of auto-accept, and why it can do nothing, if so. -->
<script lang="ts">
  import { app } from "../lib/app.svelte";
  import Feature from "../parts/Feature.svelte";
  import ProblemNote from "../parts/ProblemNote.svelte";
  import Switch from "../parts/Switch.svelte";
  import { fields } from "./fields";

  const { title, detail } = fields["accept.enabled"];
  const { auto_accept, accept_problem } = $derived(app.snapshot);
</script>

<div class="stack">
  <Feature {title} {detail}>
    <Switch
      label={title}
      on={auto_accept}
      onchange={(on: boolean) => app.perform({ name: "set_auto_accept", on })}
    />
  </Feature>
  {#if accept_problem}<ProblemNote problem={accept_problem} />{/if}
</div>

<!-- Starts a new run with the task and the choices of an earlier one. -->
<script lang="ts">
  import { app } from "../lib/app.svelte";
  import * as backend from "../lib/backend";
  import type { RunSummary } from "../lib/bindings";
  import { Request } from "../lib/request.svelte";
  import Icon from "../parts/Icon.svelte";

  const { run }: { run: string } = $props();

  const started = new Request<RunSummary>();

  async function start() {
    const again = await started.send(backend.runAgain(run));
    if (again) app.show({ name: "runs", run: again.id });
    else app.problem = started.problem;
  }
</script>

<button
  title="Start a new run with the same task and choices"
  disabled={started.busy}
  onclick={start}
>
  <Icon name="loop" /> Run again
</button>

<!-- Each integration, checked against what is installed. What needs the user comes first. -->
<script lang="ts">
  import { onMount } from "svelte";
  import ExportResult from "../history/ExportResult.svelte";
  import { app } from "../lib/app.svelte";
  import * as backend from "../lib/backend";
  import type { Diagnosis, Health } from "../lib/bindings";
  import type { Label } from "../lib/labels";
  import { withTildes } from "../lib/paths";
  import { Request } from "../lib/request.svelte";
  import Badge from "../parts/Badge.svelte";
  import Note from "../parts/Note.svelte";
  import ProblemNote from "../parts/ProblemNote.svelte";
  import Sentence from "../parts/Sentence.svelte";

  const labels: Record<Health, Label> = {
    failed: { text: "Broken", tone: "bad" },
    warning: { text: "Look at this", tone: "warning" },
    off: { text: "Off", tone: "neutral" },
    ok: { text: "Fine", tone: "good" },
  };

  const diagnosis = new Request<Diagnosis>();
  const report = new Request<string | null>();

  const rank = (state: Health) => Object.keys(labels).indexOf(state);
  const checks = $derived(
    diagnosis.value?.checks.toSorted((a, b) => rank(a.state) - rank(b.state)),
  );
  const runDoctor = (fix = false) => diagnosis.send(backend.doctor(fix));
  const title = (name: string) =>
    name === "agy" ? name : name.replace("_", " ").replace(/^./, (first) => first.toUpperCase());
  const shortenPaths = (text: string) => withTildes(text, app.desktop.home);

  onMount(() => void runDoctor());
</script>

<div class="page">
  <header class="stack">
    <div class="row wrap">
      <h1 class="grow">Doctor</h1>
      <button disabled={report.busy} onclick={() => report.send(backend.saveBugReport())}>
        Save a report…
      </button>
      <button disabled={diagnosis.busy} onclick={() => runDoctor()}>Check again</button>
    </div>
    <p class="soft">
      A report has versions, results and the panel's structure, but none of your text.
    </p>
  </header>
  <ExportResult request={report} />
  {#if diagnosis.problem}<ProblemNote problem={diagnosis.problem} />{/if}
  {#each diagnosis.value?.repaired ?? [] as what (what)}<Note tone="active">
      {shortenPaths(what)}
    </Note>{/each}

  {#if checks}
    <ul class="card list" aria-busy={diagnosis.busy || undefined}>
      {#each checks as { name, state, found, fix, broke_after } (name)}
        <li class="row">
          <div class="grow">
            <h2>{title(name)}</h2>
            <p class={{ soft: state === "ok" || state === "off" }}>
              <Sentence text={shortenPaths(found)} />
            </p>
            {#if broke_after}<p><strong>It worked before {broke_after}.</strong></p>{/if}
            {#if fix && name !== "leftovers"}<p class="soft small">
                <Sentence text={shortenPaths(fix)} />
              </p>{/if}
          </div>
          {#if name === "leftovers" && state === "warning"}
            <button class="primary" disabled={diagnosis.busy} onclick={() => runDoctor(true)}>
              Repair
            </button>
          {:else}
            <Badge label={labels[state]} />
          {/if}
        </li>
      {/each}
    </ul>
  {:else if diagnosis.busy}
    <p class="soft" role="status">Checking…</p>
  {/if}
</div>

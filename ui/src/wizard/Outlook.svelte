<!-- The quota that is left, and what runs like this one have cost. -->
<script lang="ts">
  import { app } from "../lib/app.svelte";
  import * as backend from "../lib/backend";
  import type { TypicalCost } from "../lib/bindings";
  import { draft } from "../lib/draft.svelte";
  import { Request } from "../lib/request.svelte";
  import Icon from "../parts/Icon.svelte";
  import { percent } from "../viewer/words";

  const { dir }: { dir: string | undefined } = $props();

  const typical = new Request<TypicalCost | null>();

  const { quota } = $derived(app.snapshot);
  const left = $derived.by(() => {
    if (draft.isBilled) {
      const dollars = draft.limits.dollars ?? draft.defaults?.max_cost;
      return `Google bills this run by use. It stops at an estimated $${String(dollars ?? "")}.`;
    }
    const client = draft.agent === "ide" ? "ide" : "cli";
    const account =
      quota.accounts.find((it) => it.clients.includes(client)) ?? quota.accounts.at(0);
    const pools = account?.pools.flatMap(({ name, remaining }) =>
      remaining === null ? [] : [`${name} ${percent(remaining, 1)}`],
    );
    if (!pools?.length) return "The quota is not known yet.";
    return `Quota left${account?.stale ? ", when last read" : ""}: ${pools.join(", ")}.`;
  });

  $effect(() => (dir ? void typical.send(backend.typicalCost(dir)) : typical.clear()));
</script>

<p class="row soft small">
  <Icon name="gauge" size={14} />
  <span class="grow">{left} {typical.value?.sentence ?? ""}</span>
</p>

<!-- Why a call did not end with a whole answer, if it did not. -->
<script lang="ts">
  import type { Head } from "../../lib/bindings";
  import Note from "../../parts/Note.svelte";
  import Text from "../content/Text.svelte";
  import type { AnswerFault } from "../wire/answerFault";
  import { dateAndTime, formatSeconds } from "../words";

  const { call, fault }: { call: Head; fault?: AnswerFault } = $props();
  const refusal = $derived(call.summary?.refusal);

  const reasons = new Map([
    ["QUOTA_EXHAUSTED", "The quota is used up."],
    ["RATE_LIMIT_EXCEEDED", "Too many calls in a short time."],
    ["MODEL_CAPACITY_EXHAUSTED", "The service had no capacity for this model."],
  ]);
</script>

{#if refusal}
  <Note tone="bad">
    <strong>{reasons.get(refusal.reason ?? "") ?? "The service refused the call."}</strong>
    <Text text={refusal.message} />
    <p class="soft small">
      {[
        refusal.code,
        refusal.reason,
        refusal.resetsAt && `resets ${dateAndTime(refusal.resetsAt)}`,
        refusal.retryAfter && `retry after ${formatSeconds(refusal.retryAfter)}`,
      ]
        .filter(Boolean)
        .map((fact) => String(fact).replaceAll(" ", "\xa0"))
        .join(" · ")}
    </p>
  </Note>
{:else if (call.status ?? 0) >= 400 && call.error === undefined}
  <Note tone="bad">The service answered with status {call.status}.</Note>
{/if}
{#if call.error !== undefined}
  <Note tone="bad"><strong>The connection failed.</strong><Text text={call.error} /></Note>
{/if}
{#if call.cancelled}
  <Note tone="neutral">The call was cancelled before the answer was complete.</Note>
{/if}
{#if fault}<Note tone="bad">{fault.sentence}</Note>{/if}

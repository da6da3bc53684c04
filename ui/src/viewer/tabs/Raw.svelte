<!-- A call as it was recorded. Open branches stay open from one call to the next. -->
<script lang="ts">
  import type { Call } from "../source";
  import Block from "../content/Block.svelte";
  import Copy from "../content/Copy.svelte";
  import Marked from "../content/Marked.svelte";
  import Section from "../content/Section.svelte";
  import { entriesOf, prettyPrint } from "../json";
  import { firstWords } from "../words";
  import CallProblems from "./CallProblems.svelte";

  const { call }: { call: Call } = $props();
  const { request, req_headers, response, resp_headers, ...head } = $derived(call);
</script>

{#snippet side(name: string, body: unknown, headers: unknown)}
  {#if body !== undefined || headers}
    <section class="stack" aria-label={name}>
      <div class="row">
        <h3 class="rule grow">{name}</h3>
        {#if body !== undefined}<Copy
            what="the {name.toLowerCase()}"
            text={() => prettyPrint(body)}
          />{/if}
      </div>
      {#if headers}
        {const names = $derived(entriesOf(headers).map(([name]) => name))}
        <Section title="Headers" hint={firstWords(names.join(", "))} content={headers}>
          <Block value={headers} />
        </Section>
      {/if}
      {#if body !== undefined}<Block value={body} depth={call.summary ? 2 : 4} />{/if}
    </section>
  {/if}
{/snippet}

<p class="mono">
  {#if call.method}<span class="soft">{call.method}</span>{/if}
  <Marked text={(call.host ?? "") + call.endpoint} />
  {#if call.status}<span class="soft">→ {call.status}</span>{/if}
</p>
<CallProblems {call} />
{@render side("Request", request, req_headers)}
{@render side("Response", response, resp_headers)}
<Section title="Record" hint={Object.keys(head).join(", ")}><Block value={head} /></Section>

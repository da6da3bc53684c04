<!-- One setting, saved when its field is left or Enter is pressed. -->
<script lang="ts">
  import * as backend from "../lib/backend";
  import { Request } from "../lib/request.svelte";
  import Feature from "../parts/Feature.svelte";
  import ProblemNote from "../parts/ProblemNote.svelte";
  import Switch from "../parts/Switch.svelte";
  import { browse } from "../problems/remedies";
  import Remedies from "../problems/Remedies.svelte";
  import { fields, type Name, type Value } from "./fields";
  import { isProgram } from "./sections.svelte";

  const { name, value }: { name: Name; value: Value } = $props();

  const saved = new Request<null>();
  const { title, detail, unit, isFractional, options } = $derived(fields[name]);
  const id = $derived(name.split(".").slice(1).join("-"));
  // A string, so that reading the settings again does not write over what is being typed.
  const shown = $derived(Array.isArray(value) ? value.join("\n") : String(value ?? ""));

  const save = (next: Value) => saved.send(backend.setSetting(name, next));

  // Not at each step of a number's arrows, or going from 0 to 30 days would first keep one.
  function leave(field: HTMLInputElement | HTMLTextAreaElement) {
    const typed = field.value.trim();
    if (typed === shown) saved.clear();
    else if (!field.reportValidity()) return;
    else if (Array.isArray(value)) void save(typed.split(/\s*\n\s*/).filter(Boolean));
    else void save(typeof value === "number" ? Number(typed) : typed);
  }
</script>

<div class="stack">
  <Feature {title} {detail} field={typeof value === "boolean" ? undefined : id}>
    {#if typeof value === "boolean"}
      <Switch label={title} on={value} onchange={save} />
    {:else if options}
      <select {id} value={shown} onchange={({ currentTarget }) => save(currentTarget.value)}>
        {#each Object.entries(options) as [option, label] (option)}
          <option value={option}>{label}</option>
        {/each}
      </select>
    {:else if Array.isArray(value)}
      <textarea
        {id}
        class="mono"
        rows={Math.min(8, value.length + 1)}
        spellcheck="false"
        value={shown}
        onblur={({ currentTarget }) => leave(currentTarget)}></textarea>
    {:else}
      {const isNumber = $derived(typeof value === "number")}
      <span class={["row", { wide: !isNumber }]}>
        <input
          {id}
          type={isNumber ? "number" : "text"}
          class={{ mono: !isNumber }}
          required={isNumber}
          step={isFractional ? "any" : 1}
          spellcheck="false"
          value={shown}
          onblur={({ currentTarget }) => leave(currentTarget)}
          onkeydown={({ key, currentTarget }) => key === "Enter" && leave(currentTarget)}
        />
        {#if isNumber}<span class="soft fixed unit">{unit}</span>{/if}
        {#if isProgram(name)}<Remedies remedies={[browse(name)]} />{/if}
      </span>
    {/if}
  </Feature>
  {#if saved.problem}
    <ProblemNote
      problem={{ ...saved.problem, message: saved.problem.message.replace(name, title) }}
    />
  {/if}
</div>

<style>
  textarea,
  select,
  .wide {
    flex: 0 1 280px;
  }

  input[type="number"] {
    width: 84px;
  }

  .unit {
    width: 38px;
  }
</style>

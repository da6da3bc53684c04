<!-- A numeric setting, saved when its field is left or Enter is pressed. -->
<script lang="ts">
  import type { Snippet } from "svelte";

  import { app } from "../lib/app.svelte";
  import * as backend from "../lib/backend";
  import type { Numbers } from "../lib/bindings";

  interface Props {
    name: keyof Numbers;
    label: string;
    unit: string;
    min: number;
    max: number;
    children: Snippet;
  }

  const { name, label, unit, min, max, children }: Props = $props();
  const saved = $derived(app.snapshot.numbers[name]);

  // Not at each step of the arrows, or going from 0 to 30 days would first keep one.
  async function save(field: HTMLInputElement) {
    if (field.valueAsNumber === saved || !field.reportValidity()) return;
    try {
      await backend.setNumbers({ ...app.snapshot.numbers, [name]: field.valueAsNumber });
    } catch (error) {
      app.problem = backend.asProblem(error);
    }
  }
</script>

<div class="row">
  <div class="grow">
    <label for={name}>{label}</label>
    <p class="soft small">{@render children()}</p>
  </div>
  <input
    id={name}
    type="number"
    required
    {min}
    {max}
    step={name === "keep_days" ? 1 : "any"}
    value={saved}
    onblur={({ currentTarget }) => save(currentTarget)}
    onkeydown={({ key, currentTarget }) => key === "Enter" && save(currentTarget)}
  />
  <span class="soft fixed">{unit}</span>
</div>

<style>
  input[type="number"] {
    flex: none;
    width: 72px;
  }

  span {
    width: 38px;
  }
</style>

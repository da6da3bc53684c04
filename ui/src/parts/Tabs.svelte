<!-- A few choices side by side, of which one is pressed. -->
<script lang="ts" generics="T">
  interface Props {
    label: string;
    options: readonly (readonly [name: string, value: T])[];
    chosen: T;
    onchoose: (value: T) => void;
  }

  const { label, options, chosen, onchoose }: Props = $props();
</script>

<div role="group" aria-label={label}>
  {#each options as [name, value] (name)}
    <button aria-pressed={value === chosen} onclick={() => onchoose(value)}>{name}</button>
  {/each}
</div>

<style>
  div {
    display: flex;
    flex: none;
    padding: 2px;
    border-radius: 8px;
    background: var(--hover);
  }

  button {
    min-height: 26px;
    padding: 0 10px;
    border-color: transparent;
    background: none;
    color: var(--soft);
  }

  [aria-pressed="true"] {
    border-color: var(--line);
    background: var(--card);
    color: var(--text);
  }
</style>

<!-- One of a few options, side by side, as a group of radio buttons. -->
<script lang="ts" generics="T extends string">
  interface Props {
    name: string;
    label: string;
    options: Record<T, string>;
    chosen: T;
    /** Only the chosen one can be had. */
    locked?: boolean;
    onchoose: (value: T) => void;
  }

  const { name, label, options, chosen, locked = false, onchoose }: Props = $props();
  const values = $derived(Object.keys(options).filter((key): key is T => key in options));
</script>

<span class="label" id={name}>{label}</span>
<div role="radiogroup" aria-labelledby={name}>
  {#each values as option (option)}
    <label>
      <input
        class="unseen"
        type="radio"
        {name}
        checked={option === chosen}
        disabled={locked && option !== chosen}
        onchange={() => onchoose(option)}
      />
      {options[option]}
    </label>
  {/each}
</div>

<style>
  div {
    display: grid;
    grid-template-columns: repeat(auto-fit, minmax(130px, 1fr));
    gap: 2px;
    padding: 2px;
    border: 1px solid var(--line);
    border-radius: 8px;
    background: var(--well);
  }

  label {
    position: relative;
    padding: 4px;
    border-radius: 6px;
    color: var(--soft);
    font-weight: 500;
    text-align: center;
  }

  label:has(:checked) {
    background: var(--card);
    box-shadow: 0 0 0 1px var(--edge);
    color: var(--text);
  }

  label:has(:focus-visible) {
    outline: 2px solid var(--active);
  }

  label:has(:disabled) {
    opacity: 0.5;
  }
</style>

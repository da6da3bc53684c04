<!-- Shows what is saved, not what was clicked: it moves once the change has been made. -->
<script lang="ts">
  interface Props {
    label: string;
    on: boolean;
    onchange: (on: boolean) => unknown;
  }

  const { label, on, onchange }: Props = $props();
</script>

<button role="switch" aria-label={label} aria-checked={on} onclick={() => onchange(!on)}></button>

<style>
  button {
    justify-content: start;
    width: 32px;
    min-height: 18px;
    padding: 2px;
    border: 0;
    border-radius: 9px;
    background-color: var(--edge);
  }

  button::before {
    width: 14px;
    height: 14px;
    border-radius: 50%;
    background: #fff;
    content: "";
  }

  button[aria-checked="true"] {
    justify-content: end;
    background-color: var(--accent);
  }
</style>

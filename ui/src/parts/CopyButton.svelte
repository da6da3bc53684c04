<!-- Copies a text, and says so for a moment. -->
<script lang="ts">
  import { app } from "../lib/app.svelte";
  import * as backend from "../lib/backend";
  import Icon from "./Icon.svelte";

  interface Props {
    label: string;
    title?: string;
    copy: () => Promise<unknown>;
  }

  const { label, title, copy }: Props = $props();
  let copied = $state(false);

  async function onclick() {
    try {
      await copy();
      copied = true;
      setTimeout(() => (copied = false), 2000);
    } catch (error) {
      app.problem = backend.asProblem(error);
    }
  }
</script>

<button {title} {onclick}>
  <Icon name={copied ? "tick" : "copy"} />
  {copied ? "Copied" : label}
</button>

<!-- That Google has suspended the account, with the way to appeal and to go on afterwards. -->
<script lang="ts">
  import { app } from "../lib/app.svelte";
  import type { Suspension } from "../lib/bindings";
  import { moment } from "../lib/time";
  import Note from "../parts/Note.svelte";

  const { suspension }: { suspension: Suspension } = $props();
</script>

<Note tone="bad">
  <p><strong>Google has suspended Antigravity for this account.</strong></p>
  <p>
    Signing in again does not help. You can appeal at <code>{suspension.appeal_url}</code>
  </p>
  <p>
    Since {moment(suspension.since, app.now)}, Perigee no longer asks for the quota by itself.
  </p>
  {#snippet buttons()}
    <button onclick={() => app.perform({ name: "open_appeal" })}>Open the appeal form</button>
    <button onclick={() => app.perform({ name: "lift_suspension" })}>It has been lifted</button>
  {/snippet}
</Note>

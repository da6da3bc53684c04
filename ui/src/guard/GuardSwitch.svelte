<!-- The switch for undo in the user's own conversations. -->
<script lang="ts">
  import { app } from "../lib/app.svelte";
  import Feature from "../parts/Feature.svelte";
  import Switch from "../parts/Switch.svelte";

  const TITLE = "Guard my conversations";

  const guard = $derived(app.snapshot.guard);
  const needsPlugin = $derived(guard.enabled && !guard.is_plugin_on);
  const setGuard = (on: boolean) => app.perform({ name: "set_guard", on });
</script>

<Feature
  title={TITLE}
  detail={needsPlugin
    ? "Perigee's plugin is missing, outdated or turned off in Antigravity, so no turn is saved."
    : "Saves your project around each turn of your own conversations, so that you can take any of them back. Installs Perigee's plugin in Antigravity."}
>
  {#if needsPlugin}<button onclick={() => setGuard(true)}>Repair</button>{/if}
  <Switch label={TITLE} on={guard.enabled} onchange={setGuard} />
</Feature>

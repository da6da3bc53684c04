<!-- The switch that traces the IDE. -->
<script lang="ts">
  import { app } from "../lib/app.svelte";
  import Feature from "../parts/Feature.svelte";
  import Switch from "../parts/Switch.svelte";
  import { ideTracing } from "./ide";

  const tracing = $derived(ideTracing(app.snapshot));
  const turn = (on: boolean) =>
    app.perform({ name: "trace_ide", mode: on ? "on" : "off", replace_original: false });
</script>

<Feature title="Trace the IDE" detail={tracing.detail}>
  <Switch label="Trace the IDE" on={tracing.on} onchange={turn} />
</Feature>

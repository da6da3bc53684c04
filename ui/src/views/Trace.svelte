<!-- Trace files that were opened by themselves, with no conversation beside them. -->
<script lang="ts">
  import BackBar from "../history/BackBar.svelte";
  import TraceFiles from "../traces/TraceFiles.svelte";

  const { files }: { files: string[] } = $props();
</script>

<BackBar />
<TraceFiles {files} />

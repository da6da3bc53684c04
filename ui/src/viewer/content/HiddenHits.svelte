<!-- Stands where a search's hits are folded away, so that stepping through the hits finds them. -->
<script lang="ts">
  import { unfolders } from "./hits";

  const { unfold }: { unfold: () => void } = $props();
</script>

<span hidden data-hidden-hits {@attach (span: Element) => void unfolders.set(span, () => unfold())}
></span>

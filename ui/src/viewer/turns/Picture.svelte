<!-- An image that came as data. A click shows it at full width. -->
<script lang="ts">
  import { count, firstWords } from "../words";
  import type { ImagePart } from "./turn";

  const { image }: { image: ImagePart } = $props();
  let large = $state(false);
  let broken = $derived(!/^image\/(png|jpeg|gif|webp|avif|bmp)$/i.test(image.mediaType));
  const bytes = $derived(Math.floor((image.base64.replace(/=?=$/, "").length * 3) / 4));
  const caption = $derived(`${firstWords(image.mediaType)}, ${count(bytes, "byte")}`);
</script>

{#if broken}
  <p class="soft">An attachment that cannot be shown: {caption}.</p>
{:else}
  <button aria-pressed={large} title={caption} onclick={() => (large = !large)}>
    <img
      alt="Attachment: {caption}"
      src="data:{image.mediaType};base64,{image.base64}"
      onerror={() => (broken = true)}
    />
  </button>
{/if}

<style>
  button {
    align-self: start;
    max-width: 100%;
    padding: 0;
    overflow: hidden;
    border-color: var(--line);
    cursor: zoom-in;
  }

  img {
    max-width: 100%;
  }

  [aria-pressed="true"] {
    cursor: zoom-out;
  }

  /* Set before the image has loaded, so that what follows stays in place. */
  [aria-pressed="false"] img {
    height: 160px;
    object-fit: scale-down;
  }
</style>

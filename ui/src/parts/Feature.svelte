<!-- A row of a list: what a feature is and what it changes, beside its control. -->
<script lang="ts">
  import type { Snippet } from "svelte";
  import Sentence from "./Sentence.svelte";

  interface Props {
    title: string;
    detail?: string;
    /** The id of the field that the title labels. */
    field?: string;
    children: Snippet;
  }

  const { title, detail, field, children }: Props = $props();
</script>

<div class="row wrap feature">
  <div class="words">
    {#if field}<label for={field}>{title}</label>{:else}<p>{title}</p>{/if}
    {#if detail}<p class="soft small"><Sentence text={detail} /></p>{/if}
  </div>
  {@render children()}
</div>

<style>
  .feature {
    column-gap: 16px;
  }

  .words {
    flex: 1 1 200px;
    min-width: 0;
  }
</style>

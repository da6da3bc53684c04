<!-- Text from a program or a model. It can be scrolled from the keyboard. -->
<script lang="ts">
  interface Props {
    label: string;
    text: string;
    /** Shows the end, where a log has its news, until the user scrolls away from it. */
    follow?: boolean;
  }

  const { label, text, follow = false }: Props = $props();
  let box = $state<HTMLElement>();
  let atEnd = true;

  $effect(() => {
    if (follow && text && box && atEnd) box.scrollTo({ top: box.scrollHeight });
  });

  function onscroll({ currentTarget: box }: { currentTarget: HTMLElement }) {
    atEnd = box.scrollHeight - box.scrollTop - box.clientHeight < 8;
  }
</script>

<div
  class="well"
  role="textbox"
  aria-readonly="true"
  aria-multiline="true"
  aria-label={label}
  tabindex="0"
  bind:this={box}
  {onscroll}
>
  <pre>{text}</pre>
</div>

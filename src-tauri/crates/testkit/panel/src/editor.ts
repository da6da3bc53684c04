// The message box: a stock Lexical editor, with menus for `@` and a leading `/`.

import { LinkNode } from "@lexical/link";
import { ListItemNode, ListNode } from "@lexical/list";
import { registerPlainText } from "@lexical/plain-text";
import { registerRichText } from "@lexical/rich-text";
import {
  $addUpdateTag,
  $createParagraphNode,
  $getRoot,
  COMMAND_PRIORITY_HIGH,
  createEditor,
  KEY_ENTER_COMMAND,
  PASTE_COMMAND,
  SKIP_DOM_SELECTION_TAG,
} from "lexical";

import { $insertFormatted, $sourceOf } from "./formatting";
import { act } from "./server";
import type { Generation } from "./state";

/** Which kind each generation has is unknown, so both get their turn. */
const RICH_TEXT: Generation[] = ["a", "mid_c", "late_c", "d"];
/** Whether a paste makes lists and links, as typing does, is unknown. Here it does. */
const FORMATTING: Generation[] = ["late_c", "d"];

const editor = createEditor({
  namespace: "agent-input",
  nodes: [LinkNode, ListItemNode, ListNode],
  onError(error) {
    throw error;
  },
});

export function startEditor(generation: Generation, changed: () => void) {
  (RICH_TEXT.includes(generation) ? registerRichText : registerPlainText)(editor);
  editor.registerUpdateListener(changed);
  editor.registerCommand(KEY_ENTER_COMMAND, onEnter, COMMAND_PRIORITY_HIGH);
  if (FORMATTING.includes(generation)) {
    editor.registerCommand(PASTE_COMMAND, onPaste, COMMAND_PRIORITY_HIGH);
  }
}

function onPaste(event: Event): boolean {
  if (!(event instanceof ClipboardEvent)) return false;
  event.preventDefault();
  $insertFormatted(event.clipboardData?.getData("text/plain") ?? "");
  return true;
}

export function attachEditor(element: HTMLElement | null) {
  editor.setRootElement(element);
}

export function draft(): string {
  return editor.getEditorState().read(() => $getRoot().getChildren().map($sourceOf).join("\n"));
}

/** Leaves the focus where it is. */
export function setDraft(text: string) {
  const replace = () => {
    if (document.activeElement !== editor.getRootElement()) $addUpdateTag(SKIP_DOM_SELECTION_TAG);
    const paragraph = $createParagraphNode();
    $getRoot().clear().append(paragraph);
    const caret = paragraph.select();
    if (text) caret.insertRawText(text);
  };
  editor.update(replace, { discrete: true });
}

/** The entries of the menu that the draft has opened, if any. */
export function menuEntries(): string[] {
  const text = draft();
  if (/(^|\s)@\S*$/.test(text)) return ["Files", "Directories", "Terminal"];
  return /^\/\S*$/.test(text) ? ["review", "explain"] : [];
}

export function send() {
  const text = draft();
  if (!text.trim()) act({ do: "wrong_click", control: "Send, with nothing typed" });
  else if (act({ do: "send", text })) setDraft("");
}

function onEnter(event: KeyboardEvent | null): boolean {
  if (!event || event.shiftKey) return false;
  event.preventDefault();
  const [entry] = menuEntries();
  if (entry) setDraft(draft().replace(/([@/])\S*$/, `$1${entry} `));
  else send();
  return true;
}

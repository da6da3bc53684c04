// Starts the viewer inside a trace file. The records are the comment that follows the page.

import "../../style.css";

import { mount } from "svelte";

import { gapAtEnd, isEnding } from "./ending";
import Page from "./Page.svelte";
import { EmbeddedTrace } from "./records.svelte";

/** The largest file to read, safely below the longest string that a script can have. */
const MAX_FILE_MB = 400;

const afterPage = document.documentElement.nextSibling;
const ending = isEnding(afterPage) ? afterPage : undefined;

/** The text between the script and the records: the ends of three lines, and of the ending's. */
const PAGE_END = ending ? /^\n *\n\n\n/ : /^\n *\n\n/;

/** Gives the records' text, from the line after the one that opens the comment. */
function recordsText(): string | Error {
  const comment = ending ? ending.nextSibling : afterPage;
  if (!(comment instanceof Comment) || !comment.substringData(0, 1).startsWith("\n")) {
    return new Error("The file is cut off before its first call.");
  }
  if (comment.length > MAX_FILE_MB * 1e6) {
    return new Error(
      `A browser shows up to ${MAX_FILE_MB} MB. Use \`perigee trace open\` for this file.`,
    );
  }
  // Should damage have closed the comment, the browser has put the rest at the end of the body.
  const rest = document.createRange();
  rest.selectNodeContents(document.body);
  if (document.scripts[0]) rest.setStartAfter(document.scripts[0]);
  const spilled = rest.toString().replace(PAGE_END, "");
  rest.deleteContents();
  return comment.data.slice(1) + (spilled && `-->${spilled}`);
}

function fileName(): string {
  const name = location.pathname.split("/").at(-1) ?? "";
  // Unlike decodeURIComponent, this accepts a name that is not UTF-8.
  return new URLSearchParams(`=${name.replace(/[&+]/g, encodeURIComponent)}`).get("") ?? name;
}

const firstLine = Number(document.body.dataset.lines) + (ending ? 3 : 2);
const source = new EmbeddedTrace(fileName(), recordsText(), firstLine, ending && gapAtEnd(ending));
document.body.querySelector("p")?.remove();
mount(Page, { target: document.body, props: { source } });
// After the first paint.
requestAnimationFrame(() => setTimeout(() => void source.check()));

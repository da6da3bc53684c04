// What Antigravity's tools were asked to do, and whether they failed.

import vocabulary from "../../../../src-tauri/crates/antigravity/src/wire/vocabulary.json";
import { asObject, asString, entriesOf, prettyPrint } from "../json";
import type { ToolPart, ToolResult } from "../turns/turn";

/** Arguments that change nothing about what a tool does. */
const INCIDENTAL_ARGUMENTS = ["toolSummary", "toolAction", "WaitMsBeforeAsync"];

/** How much of a result can come before the tool's own output. */
const HEAD_LENGTH = 2000;

/** Begins a notice that Antigravity appends to whichever result comes next. */
const APPENDED_NOTICE = "The following is a <SYSTEM_MESSAGE>";

/** Whether a key holds encoded data, in which any short word turns up by chance. */
export const isOpaqueKey = (key: string) => vocabulary.opaqueKeys.includes(key);

export function summarizeToolInput(input: unknown): string | undefined {
  const named = asObject(input);
  const subjects = vocabulary.subjectArguments.map((key) => named[key]);
  return [...subjects, named.toolSummary, ...Object.values(named)].map(asString).find(Boolean);
}

/** Reads a tool's response. A failure is usually reported as ordinary output. */
export function parseToolResult(name: string, response: unknown): ToolResult {
  const { output, error } = asObject(response);
  const sole = entriesOf(response).length === 1 ? (output ?? error) : undefined;
  const result = { failed: false, output: sole ?? response };
  if (error) return { ...result, failed: true, error: prettyPrint(error) };

  const head = headLines(output);
  const [first = ""] = head;
  const errorPrefix = vocabulary.errorPrefixes.find((prefix) => first.startsWith(prefix));
  if (errorPrefix) {
    return { ...result, failed: true, error: head.join(" ").slice(errorPrefix.length) };
  }
  const exitCode = name === vocabulary.commandTool ? exitCodeIn(head) : undefined;
  return exitCode ? { ...result, failed: true, exitCode } : result;
}

/** The lines in which Antigravity speaks. The tool's own output may say the same things. */
function headLines(output: unknown): string[] {
  const lines = withoutTimes(asString(output)?.slice(0, HEAD_LENGTH) ?? "").split("\n");
  const head = [];
  for (const line of lines.map((it) => it.trim())) {
    if (line === vocabulary.outputHeading || line.startsWith(APPENDED_NOTICE)) break;
    if (line) head.push(line);
  }
  return head;
}

function withoutTimes(output: string): string {
  let rest = output;
  for (const prefix of vocabulary.timePrefixes) {
    if (rest.startsWith(prefix)) rest = rest.slice(rest.indexOf("\n") + 1);
  }
  return rest;
}

function exitCodeIn(head: string[]): number | undefined {
  const line = head.find((it) => it.startsWith(vocabulary.exitCodePrefix));
  const digits = /^(-?\d+)\.$/.exec(line?.slice(vocabulary.exitCodePrefix.length) ?? "")?.[1];
  return digits === undefined ? undefined : Number(digits);
}

/** A text that is the same for calls that ask for the same thing. */
export function toolCallKey({ name, input }: ToolPart): string {
  const telling = entriesOf(input).filter(([key]) => !INCIDENTAL_ARGUMENTS.includes(key));
  return prettyPrint([name, telling.sort(([one], [other]) => (one < other ? -1 : 1))]);
}

/** A text that is the same for results that differ only in when they were made. */
export const toolResultKey = (result: ToolResult) => withoutTimes(prettyPrint(result.output));

export const editsFile = (use: ToolPart) => "TargetFile" in asObject(use.input);

/** The id of the background task that a command went on as, if it did. */
export function backgroundTaskOf(result: ToolResult): string | undefined {
  const { backgroundTaskPrefix } = vocabulary;
  const line = headLines(result.output).find((it) => it.startsWith(backgroundTaskPrefix));
  return line?.slice(backgroundTaskPrefix.length);
}

/** Finds the notices in a text that tell how background tasks ended. */
export function finishedTasksIn(text: string): { task: string; result: ToolResult }[] {
  return [...text.matchAll(/Task id "([^"\n]{1,200})" finished with result:/g)].map((found) => {
    const start = found.index + found[0].length;
    const [notice = ""] = text.slice(start).split("</SYSTEM_MESSAGE>", 1);
    const result = parseToolResult(vocabulary.commandTool, { output: notice.trim() });
    return { task: found[1] ?? "", result };
  });
}

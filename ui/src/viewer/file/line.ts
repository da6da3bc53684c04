// One line of a trace file, in format 1.

import type { Head, Purpose, Summary } from "../../lib/bindings";
import { purposeLabels } from "../heads";
import { asObject, asString, isBranch, isJsonObject, type JsonObject } from "../json";
import { parseExactly } from "../numbers";

const FORMAT = 1;
export const MAX_DEPTH = 127;
const TOO_DEEP = `is nested more than ${MAX_DEPTH} deep`;
const MAX_LINE_MB = 128;

export const BODY_NAMES = ["request", "req_headers", "response", "resp_headers"] as const;
export type BodyName = (typeof BODY_NAMES)[number];
const FIRST_BODY = new RegExp(`,"(?:${BODY_NAMES.join("|")})":`);

/** What is wrong with a line. The message goes on from "This line". */
export class DamagedLineError extends Error {}

export class NewerFormatError extends DamagedLineError {}

export interface RecordHeader {
  head: Head;
  id: number;
  title: string | undefined;
  /** By `/` and a body's name, the record that the body is a patch against. */
  base: JsonObject;
}

/** Reads all but the bodies, which are nearly all of a file. */
export function parseHeader(line: string): RecordHeader {
  if (line.length > MAX_LINE_MB << 20)
    throw new DamagedLineError(`is longer than ${MAX_LINE_MB} MB`);
  const end = line.search(FIRST_BODY);
  const record = parseObject(end < 0 ? line : `${line.slice(0, end)}}`, JSON.parse);
  const { format, id, title, base } = record;
  if (typeof format === "number" && format > FORMAT) {
    throw new NewerFormatError(
      `is in format ${format}. Lines like it need a newer Perigee, and are left out`,
    );
  }
  if (format !== FORMAT || typeof id !== "number")
    throw new DamagedLineError("is no record of a call");
  return { head: parseHead(record), id, title: asString(title), base: asObject(base) };
}

/** Reads a whole line, with exact numbers. */
export function parseRecord(line: string): JsonObject {
  const record = parseObject(line, parseExactly);
  let level: object[] = [record];
  for (let depth = 0; level.length > 0; depth++) {
    if (depth >= MAX_DEPTH) throw new DamagedLineError(TOO_DEEP);
    level = level.flatMap((it) => Object.values(it) as unknown[]).filter(isBranch);
  }
  return record;
}

function parseObject(line: string, parse: (json: string) => unknown): JsonObject {
  try {
    return asObject(parse(line));
  } catch (error) {
    throw new DamagedLineError(error instanceof SyntaxError ? "is not valid JSON" : TOO_DEEP);
  }
}

const HEAD = {
  label: "string",
  endpoint: "string",
  time: "string",
  endTime: "string",
  duration: "number",
  started: "string",
  method: "string",
  host: "string",
  status: "number",
  firstEvent: "number",
  error: "string",
  cancelled: "boolean",
  lostBefore: "number",
  incomplete: "string",
} as const;
const SUMMARY = {
  model: "string",
  conversation: "string",
  root: "string",
  gist: "string",
} as const;
const TOKENS = { input: "number", cached: "number", output: "number", thinking: "number" } as const;
const REFUSAL = {
  code: "number",
  message: "string",
  reason: "string",
  resetsAt: "string",
  retryAfter: "number",
} as const;

function parseHead(record: JsonObject): Head {
  const { label, endpoint, ...rest } = pickTypedFields(record, HEAD);
  if (label === undefined || endpoint === undefined)
    throw new DamagedLineError("is no record of a call");
  const head: Head = { label, endpoint, ...rest };
  if (isJsonObject(record.summary)) head.summary = parseSummary(record.summary);
  return head;
}

function parseSummary(record: JsonObject): Summary {
  const { tokens, refusal } = record;
  const known = Object.keys(purposeLabels).includes(record.purpose as string);
  const purpose = known ? (record.purpose as Purpose) : "other";
  const summary: Summary = { purpose, ...pickTypedFields(record, SUMMARY) };
  if (isJsonObject(tokens)) {
    summary.tokens = {
      input: 0,
      cached: 0,
      output: 0,
      thinking: 0,
      ...pickTypedFields(tokens, TOKENS),
    };
  }
  if (isJsonObject(refusal))
    summary.refusal = { message: "", ...pickTypedFields(refusal, REFUSAL) };
  return summary;
}

interface TypeByName {
  string: string;
  number: number;
  boolean: boolean;
}

/** Takes the fields of `shape` that are there and not null. Throws if one has another type. */
function pickTypedFields<Shape extends Record<string, keyof TypeByName>>(
  record: JsonObject,
  shape: Shape,
) {
  const found: JsonObject = {};
  for (const key in shape) {
    const value = record[key] ?? undefined;
    if (typeof value === shape[key]) found[key] = value;
    else if (value !== undefined)
      throw new DamagedLineError(`has a \`${key}\` that is no ${shape[key]}`);
  }
  return found as { [Key in keyof Shape]?: TypeByName[Shape[Key]] };
}

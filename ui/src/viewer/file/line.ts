// One line of a trace file, in format 1.

import type { Head, Purpose, Summary } from "../../lib/bindings";
import { purposes } from "../heads";
import { type Fields, fields, isFields, string } from "../json";

const FORMAT = 1;
export const DEEPEST = 127;
const LONGEST_MB = 128;

export const BODIES = ["request", "req_headers", "response", "resp_headers"] as const;
export type Body = (typeof BODIES)[number];
const FIRST_BODY = new RegExp(`,"(?:${BODIES.join("|")})":`);

/** What is wrong with a line. The message goes on from "This line". */
export class Damage extends Error {}

export class TooNew extends Damage {}

export interface Front {
  head: Head;
  id: number;
  title: string | undefined;
  /** By `/` and a body's name, the record that the body is a patch against. */
  base: Fields;
}

/** Reads all but the bodies, which are nearly all of a file. */
export function front(line: string): Front {
  if (line.length > LONGEST_MB << 20) throw new Damage(`is longer than ${LONGEST_MB} MB`);
  const end = line.search(FIRST_BODY);
  const record = object(end < 0 ? line : `${line.slice(0, end)}}`);
  const { format, id, title, base } = record;
  if (typeof format === "number" && format > FORMAT) {
    throw new TooNew(
      `is in format ${format}. Lines like it need a newer Perigee, and are left out`,
    );
  }
  if (format !== FORMAT || typeof id !== "number") throw new Damage("is no record of a call");
  return { head: head(record), id, title: string(title), base: fields(base) };
}

export function parse(line: string): Fields {
  const record = object(line);
  let level: object[] = [record];
  for (let depth = 0; level.length > 0; depth++) {
    if (depth >= DEEPEST) throw new Damage(`is nested more than ${DEEPEST} deep`);
    const below = level.flatMap((it) => Object.values(it) as unknown[]);
    level = below.filter((it) => typeof it === "object" && it !== null);
  }
  return record;
}

function object(line: string): Fields {
  try {
    return fields(JSON.parse(line));
  } catch {
    throw new Damage("is not valid JSON");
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

function head(record: Fields): Head {
  const { label, endpoint, ...rest } = typed(record, HEAD);
  if (label === undefined || endpoint === undefined) throw new Damage("is no record of a call");
  const head: Head = { label, endpoint, ...rest };
  if (isFields(record.summary)) head.summary = summary(record.summary);
  return head;
}

function summary(record: Fields): Summary {
  const { tokens, refusal } = record;
  const known = Object.keys(purposes).includes(record.purpose as string);
  const purpose = known ? (record.purpose as Purpose) : "other";
  const summary: Summary = { purpose, ...typed(record, SUMMARY) };
  if (isFields(tokens)) {
    summary.tokens = { input: 0, cached: 0, output: 0, thinking: 0, ...typed(tokens, TOKENS) };
  }
  if (isFields(refusal)) summary.refusal = { message: "", ...typed(refusal, REFUSAL) };
  return summary;
}

interface Types {
  string: string;
  number: number;
  boolean: boolean;
}

/** Those of the fields that are there and not null. */
function typed<Shape extends Record<string, keyof Types>>(record: Fields, shape: Shape) {
  const found: Fields = {};
  for (const key in shape) {
    const value = record[key] ?? undefined;
    if (typeof value === shape[key]) found[key] = value;
    else if (value !== undefined) throw new Damage(`has a \`${key}\` that is no ${shape[key]}`);
  }
  return found as { [Key in keyof Shape]?: Types[Shape[Key]] };
}

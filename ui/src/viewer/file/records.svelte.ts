// The records of the file that the viewer is part of. Only their headers are read at the start.

import type { Flaw, Head, Overview } from "../../lib/bindings";
import { SearchTerm } from "../content/searchTerm";
import { asArray, asObject, asString, type JsonObject } from "../json";
import type { Call, StoredCall, TraceSource } from "../source";
import { searchableContent } from "../turns/turn";
import { parseAnswer } from "../wire/exchange";
import { isOpaqueKey } from "../wire/tools";
import {
  BODY_NAMES,
  type BodyName,
  DamagedLineError,
  NewerFormatError,
  parseHeader,
  parseRecord,
  type RecordHeader,
} from "./line";
import { Patcher } from "./patch";

interface Entry extends RecordHeader {
  /** Its place among the calls. */
  index: number;
  line: number;
  text: string;
  /** The record that each body is a patch against. Null for a base that is not among the lines before. */
  bases: Partial<Record<BodyName, Entry | null>>;
  parsed?: JsonObject;
  /** The bodies that are known to be beyond reading. */
  lost: BodyName[];
  /** The line that is to blame for that. */
  firstDamagedLine?: number;
}

/** How long work on the whole file may hold up the page at a time. */
const SLICE_MS = 20;

/** How much of the file one answer of `modelCallsFrom` covers. */
const BATCH_LENGTH = 500_000;

const NO_BASE = "builds on a record that could not be read";

export class EmbeddedTrace implements TraceSource {
  overview: Overview;

  readonly #file: string;
  readonly #entries: Entry[] = [];
  readonly #flaws: Flaw[] = [];
  #searches = 0;

  /** `text` begins at `firstLine` of the file. `gap` stands for calls that are missing after it. */
  constructor(file: string, text: string | Error, firstLine: number, gap?: Head) {
    this.#file = file;
    if (text instanceof Error) this.#flaws.push({ file, line: null, message: text.message });
    else this.#read(text.split("\n"), firstLine);
    if (gap && !(text instanceof Error)) {
      const empty = { id: 0, title: undefined, base: {}, line: 0, text: "{}", bases: {}, lost: [] };
      this.#entries.push({ ...empty, index: this.#entries.length, head: gap });
    }
    this.overview = $state.raw(this.#overview());
  }

  call(index: number): Promise<Call> {
    const entry = this.#entries[index];
    if (!entry) return Promise.reject(new Error("The trace has no such call."));
    const bodies = BODY_NAMES.map((body) => [body, this.#expand(entry, body)] as const);
    this.#showNewFlaws();
    const present = bodies.filter(([, value]) => value !== undefined);
    return Promise.resolve({ ...entry.head, ...Object.fromEntries(present) });
  }

  modelCallsFrom(first: number): Promise<StoredCall[]> {
    const calls: StoredCall[] = [];
    let length = 0;
    for (const entry of this.#entries.slice(first)) {
      if (length >= BATCH_LENGTH) break;
      calls.push(entry.head.summary ? this.#storedCall(entry) : {});
      if (entry.head.summary) length += entry.text.length;
    }
    return Promise.resolve(calls);
  }

  async search(text: string): Promise<number[]> {
    const searchNumber = ++this.#searches;
    const searchTerm = new SearchTerm(text);
    const found: number[] = [];
    await this.#visitInSlices((entry, index) => {
      if (searchNumber !== this.#searches) return;
      const record = this.#parse(entry);
      const brought = BODY_NAMES.map((body) =>
        body in entry.bases ? searchableValues(record?.[body]) : record?.[body],
      );
      const { endpoint, error, summary } = entry.head;
      // Its words may be spread over several events.
      const said = summary && parseAnswer(record?.response).answer?.parts.map(searchableContent);
      if (searchTerm.isIn([endpoint, error, summary?.model, said, brought])) found.push(index);
    });
    return found;
  }

  /** Looks for damage in the bodies, which would else show only when their call is opened. */
  async check() {
    await this.#visitInSlices((entry) => {
      this.#parse(entry);
      for (const body of BODY_NAMES) {
        const base = entry.bases[body];
        if (base === null) this.#markUnreadable(entry, [body], NO_BASE);
        else if (base?.lost.includes(body)) this.#markUnreadableByBase(entry, body, base);
      }
    });
  }

  #read(lines: string[], firstLine: number) {
    const byId: Record<number, Entry> = {};
    let toldOfFormat = false;
    for (const [index, text] of lines.entries()) {
      if (!text.trim()) continue;
      const line = firstLine + index;
      const unended = index === lines.length - 1;
      try {
        if (unended) parseRecord(text);
        const entry: Entry = {
          ...parseHeader(text),
          index: this.#entries.length,
          line,
          text,
          bases: {},
          lost: [],
        };
        for (const body of BODY_NAMES) {
          const id = entry.base[`/${body}`];
          if (id !== undefined) entry.bases[body] = (typeof id === "number" && byId[id]) || null;
        }
        byId[entry.id] = entry;
        this.#entries.push(entry);
      } catch (error) {
        if (!(error instanceof DamagedLineError)) throw error;
        if (error instanceof NewerFormatError && toldOfFormat) continue;
        toldOfFormat ||= error instanceof NewerFormatError;
        const cut = unended && !(error instanceof NewerFormatError);
        const message = cut ? "The file is cut off in this line." : `This line ${error.message}.`;
        this.#flaws.push({ file: this.#file, line, message });
      }
    }
  }

  #storedCall(entry: Entry): StoredCall {
    const { request, response: written } = this.#parse(entry) ?? {};
    const response = "response" in entry.bases ? this.#expand(entry, "response") : written;
    const base = entry.bases.request;
    if (base === undefined) return { request, response };
    return base ? { base: base.index, patch: request, response } : { response };
  }

  #expand(entry: Entry, body: BodyName): unknown {
    const chain: Entry[] = [];
    for (let link: Entry | null | undefined = entry; link; link = link.bases[body])
      chain.push(link);

    let patcher: Patcher | undefined;
    for (const step of chain.reverse()) {
      step.parsed ??= this.#parse(step);
      const record = step.parsed;
      try {
        if (step.bases[body] === null) throw new DamagedLineError(NO_BASE);
        if (patcher) patcher.apply(record?.[body]);
        else patcher = new Patcher(record?.[body]);
      } catch (error) {
        if (!(error instanceof DamagedLineError)) throw error;
        this.#markUnreadable(step, [body], error.message);
      }
      if (step.lost.includes(body)) {
        this.#markUnreadableByBase(entry, body, step);
        return undefined;
      }
    }
    return patcher?.value;
  }

  #parse(entry: Entry): JsonObject | undefined {
    try {
      return entry.parsed ?? parseRecord(entry.text);
    } catch (error) {
      if (!(error instanceof DamagedLineError)) throw error;
      this.#markUnreadable(entry, BODY_NAMES, error.message);
      return undefined;
    }
  }

  #markUnreadableByBase(entry: Entry, body: BodyName, base: Entry) {
    entry.firstDamagedLine ??= base.firstDamagedLine ?? base.line;
    this.#markUnreadable(
      entry,
      [body],
      `builds on line ${entry.firstDamagedLine}, which could not be read`,
    );
  }

  #markUnreadable(entry: Entry, bodies: readonly BodyName[], why: string) {
    if (entry.lost.length === 0) {
      this.#flaws.push({ file: this.#file, line: entry.line, message: `This line ${why}.` });
      entry.head = { ...entry.head, incomplete: `Line ${entry.line} of the file ${why}.` };
    }
    entry.lost = BODY_NAMES.filter((body) => entry.lost.includes(body) || bodies.includes(body));
  }

  /** Shows the damage that has come to light. */
  #showNewFlaws() {
    if (this.#flaws.length > this.overview.flaws.length) this.overview = this.#overview();
  }

  #overview(): Overview {
    return {
      title: this.#entries.findLast((entry) => entry.title)?.title ?? this.#file,
      calls: this.#entries.map((entry) => entry.head),
      flaws: this.#flaws.toSorted((one, other) => (one.line ?? 0) - (other.line ?? 0)),
    };
  }

  async #visitInSlices(work: (entry: Entry, index: number) => void) {
    let since = performance.now();
    for (const [index, entry] of this.#entries.entries()) {
      work(entry, index);
      if (performance.now() - since < SLICE_MS) continue;
      await new Promise((resume) => setTimeout(resume));
      since = performance.now();
    }
    this.#showNewFlaws();
  }
}

/** The values that a patch brings, but for those within signatures and images. */
function searchableValues(patch: unknown): unknown[] {
  const operations = asArray(patch).map(asObject);
  const readable = operations.filter(({ path }) => !asString(path)?.split("/").some(isOpaqueKey));
  return readable.map((operation) => operation.value);
}

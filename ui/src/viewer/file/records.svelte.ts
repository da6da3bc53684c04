// The records of the file that the viewer is part of. Only their fronts are read at the start.

import type { Call, Flaw, Head, Overview } from "../../lib/bindings";
import { Needle } from "../content/needle";
import { type Fields, fields, items } from "../json";
import type { Source } from "../source";
import { content } from "../turns/turn";
import { answer } from "../wire";
import { BODIES, type Body, Damage, type Front, front, parse, TooNew } from "./line";
import { Patcher } from "./patch";

interface Entry extends Front {
  line: number;
  text: string;
  /** Null for a base that is not among the lines before. */
  bases: Partial<Record<Body, Entry | null>>;
  parsed?: Fields;
  /** The bodies that are known to be beyond reading. */
  lost: Body[];
  /** The line that is to blame for that. */
  culprit?: number;
}

/** How long work on the whole file may hold up the page at a time. */
const SLICE_MS = 20;

const NO_BASE = "builds on a record that could not be read";

export class Records implements Source {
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
      this.#entries.push({ ...empty, head: gap });
    }
    this.overview = $state.raw(this.#overview());
  }

  call(index: number): Promise<Call> {
    const entry = this.#entries[index];
    if (!entry) return Promise.reject(new Error("The trace has no such call."));
    const bodies = BODIES.map((body) => [body, this.#expand(entry, body)] as const);
    this.#tell();
    const present = bodies.filter(([, value]) => value !== undefined);
    return Promise.resolve({ ...entry.head, ...Object.fromEntries(present) });
  }

  async search(text: string): Promise<number[]> {
    const mine = ++this.#searches;
    const needle = new Needle(text);
    const found: number[] = [];
    await this.#inSlices((entry, index) => {
      if (mine !== this.#searches) return;
      const record = this.#parse(entry);
      const brought = BODIES.map((body) =>
        body in entry.bases ? items(record?.[body]).map((it) => fields(it).value) : record?.[body],
      );
      const { endpoint, error, summary } = entry.head;
      // Its words may be spread over several events.
      const said = summary && answer(record?.response).answer?.parts.map(content);
      if (needle.isIn([endpoint, error, summary?.model, said, brought])) found.push(index);
    });
    return found;
  }

  /** Looks for damage in the bodies, which would else show only when their call is opened. */
  async check() {
    await this.#inSlices((entry) => {
      this.#parse(entry);
      for (const body of BODIES) {
        const base = entry.bases[body];
        if (base === null) this.#lose(entry, [body], NO_BASE);
        else if (base?.lost.includes(body)) this.#inherit(entry, body, base);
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
        if (unended) parse(text);
        const entry: Entry = { ...front(text), line, text, bases: {}, lost: [] };
        for (const body of BODIES) {
          const id = entry.base[`/${body}`];
          if (id !== undefined) entry.bases[body] = (typeof id === "number" && byId[id]) || null;
        }
        byId[entry.id] = entry;
        this.#entries.push(entry);
      } catch (error) {
        if (!(error instanceof Damage)) throw error;
        if (error instanceof TooNew && toldOfFormat) continue;
        toldOfFormat ||= error instanceof TooNew;
        const cut = unended && !(error instanceof TooNew);
        const message = cut ? "The file is cut off in this line." : `This line ${error.message}.`;
        this.#flaws.push({ file: this.#file, line, message });
      }
    }
  }

  #expand(entry: Entry, body: Body): unknown {
    const chain: Entry[] = [];
    for (let link: Entry | null | undefined = entry; link; link = link.bases[body])
      chain.push(link);

    let patcher: Patcher | undefined;
    for (const step of chain.reverse()) {
      const record = (step.parsed ??= this.#parse(step));
      try {
        if (step.bases[body] === null) throw new Damage(NO_BASE);
        if (patcher) patcher.apply(record?.[body]);
        else patcher = new Patcher(record?.[body]);
      } catch (error) {
        if (!(error instanceof Damage)) throw error;
        this.#lose(step, [body], error.message);
      }
      if (step.lost.includes(body)) return void this.#inherit(entry, body, step);
    }
    return patcher?.value;
  }

  #parse(entry: Entry): Fields | undefined {
    try {
      return entry.parsed ?? parse(entry.text);
    } catch (error) {
      if (!(error instanceof Damage)) throw error;
      return void this.#lose(entry, BODIES, error.message);
    }
  }

  #inherit(entry: Entry, body: Body, base: Entry) {
    entry.culprit ??= base.culprit ?? base.line;
    this.#lose(entry, [body], `builds on line ${entry.culprit}, which could not be read`);
  }

  #lose(entry: Entry, bodies: readonly Body[], why: string) {
    if (entry.lost.length === 0) {
      this.#flaws.push({ file: this.#file, line: entry.line, message: `This line ${why}.` });
      entry.head = { ...entry.head, incomplete: `Line ${entry.line} of the file ${why}.` };
    }
    entry.lost = BODIES.filter((body) => entry.lost.includes(body) || bodies.includes(body));
  }

  /** Shows the damage that has come to light. */
  #tell() {
    if (this.#flaws.length > this.overview.flaws.length) this.overview = this.#overview();
  }

  #overview(): Overview {
    return {
      title: this.#entries.findLast((entry) => entry.title)?.title ?? this.#file,
      calls: this.#entries.map((entry) => entry.head),
      flaws: this.#flaws.toSorted((one, other) => (one.line ?? 0) - (other.line ?? 0)),
    };
  }

  async #inSlices(work: (entry: Entry, index: number) => void) {
    let since = performance.now();
    for (const [index, entry] of this.#entries.entries()) {
      work(entry, index);
      if (performance.now() - since < SLICE_MS) continue;
      await new Promise((resume) => setTimeout(resume));
      since = performance.now();
    }
    this.#tell();
  }
}

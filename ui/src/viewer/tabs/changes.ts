// What one request has that the one before it had not, and the reverse.

import { hunks } from "../content/diff";
import { equal, pretty } from "../json";
import { plain } from "../turns/turn";
import type { Exchange, Message } from "../wire";

export interface Edit {
  title: string;
  before: string;
  after: string;
}

export interface Changes {
  /** Of the model, the system prompt, tools and settings. */
  setup: Edit[];
  unchanged: string[];
  /** How many messages are as they were. */
  kept: number;
  edited: Edit[];
  dropped: Message[];
  added: Message[];
}

export function changes(before: Exchange, after: Exchange): Changes {
  const edit = (title: string, one: unknown, other: unknown): Edit[] =>
    equal(one, other) ? [] : [{ title, before: pretty(one), after: pretty(other) }];

  const byName = ({ tools }: Exchange) => new Map(tools.map((tool) => [tool.name, tool.raw]));
  const [had, has] = [byName(before), byName(after)];
  const tools = [...new Set([...had.keys(), ...has.keys()])].flatMap((name) => {
    const verb = had.has(name) ? (has.has(name) ? "changed" : "removed") : "added";
    return edit(`Tool ${verb}: ${name}`, had.get(name), has.get(name));
  });
  const order = (exchange: Exchange) => exchange.tools.map((tool) => tool.name).join("\n");
  const setup = Object.entries({
    model: edit("Model", before.model, after.model),
    "system prompt": edit("System prompt", before.system, after.system),
    tools: tools.length > 0 ? tools : edit("Order of tools", order(before), order(after)),
    settings: edit("Settings", before.settings, after.settings),
  });

  return {
    setup: setup.flatMap(([, edits]) => edits),
    unchanged: setup.flatMap(([name, edits]) => (edits.length > 0 ? [] : name)),
    ...history(before.messages, after.messages),
  };
}

function history(before: Message[], after: Message[]) {
  const all = hunks(before, after, (one, other) => equal(one.raw, other.raw));
  const edited: Edit[] = [];
  let place = 0;
  const rest = all.map(({ kept, removed, added }) => {
    place += kept.length;
    // A history that shrank was replaced, as by a compaction, rather than edited.
    let pairs = 0;
    for (const [index, old] of removed.length > added.length ? [] : removed.entries()) {
      const now = added[index];
      if (now?.role !== old.role) break;
      const text = plain(old) === plain(now) ? (it: Message) => pretty(it.raw) : plain;
      edited.push({
        title: `Message ${place + ++pairs} edited`,
        before: text(old),
        after: text(now),
      });
    }
    place += added.length;
    return { dropped: removed.slice(pairs), added: added.slice(pairs) };
  });
  return {
    kept: all.reduce((sum, hunk) => sum + hunk.kept.length, 0),
    edited,
    dropped: rest.flatMap((hunk) => hunk.dropped),
    added: rest.flatMap((hunk) => hunk.added),
  };
}

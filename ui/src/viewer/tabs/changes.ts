// What one request has that the one before it had not, and the reverse.

import { diffHunks } from "../content/diff";
import { deepEqual, prettyPrint } from "../json";
import { toPlainText } from "../turns/turn";
import type { Exchange, Message } from "../wire/exchange";

export interface Edit {
  title: string;
  before: string;
  after: string;
}

export interface RequestChanges {
  /** Changes of the model, the system prompt, tools and settings. */
  setup: Edit[];
  unchanged: string[];
  /** How many messages are as they were. */
  kept: number;
  edited: Edit[];
  dropped: Message[];
  added: Message[];
}

export function compareRequests(before: Exchange, after: Exchange): RequestChanges {
  const edit = (title: string, one: unknown, other: unknown): Edit[] =>
    deepEqual(one, other) ? [] : [{ title, before: prettyPrint(one), after: prettyPrint(other) }];

  const byName = ({ tools }: Exchange) => new Map(tools.map((tool) => [tool.name, tool.raw]));
  const [had, has] = [byName(before), byName(after)];
  const tools = [...new Set([...had.keys(), ...has.keys()])].flatMap((name) => {
    let verb = "changed";
    if (!had.has(name)) verb = "added";
    if (!has.has(name)) verb = "removed";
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
    ...compareMessages(before.messages, after.messages),
  };
}

function compareMessages(before: Message[], after: Message[]) {
  const all = diffHunks(before, after, (one, other) => deepEqual(one.raw, other.raw));
  const edited: Edit[] = [];
  let position = 0;
  const rest = all.map(({ kept, removed, added }) => {
    position += kept.length;
    // A history that shrank was replaced, as by a compaction, rather than edited.
    let pairs = 0;
    for (const [index, old] of removed.length > added.length ? [] : removed.entries()) {
      const now = added[index];
      if (now?.role !== old.role) break;
      const text =
        toPlainText(old) === toPlainText(now) ? (it: Message) => prettyPrint(it.raw) : toPlainText;
      pairs++;
      edited.push({
        title: `Message ${position + pairs} edited`,
        before: text(old),
        after: text(now),
      });
    }
    position += added.length;
    return { dropped: removed.slice(pairs), added: added.slice(pairs) };
  });
  return {
    kept: all.reduce((sum, hunk) => sum + hunk.kept.length, 0),
    edited,
    dropped: rest.flatMap((hunk) => hunk.dropped),
    added: rest.flatMap((hunk) => hunk.added),
  };
}

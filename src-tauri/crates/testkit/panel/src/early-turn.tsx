// A turn in generation A and early B. A's capture has no user message or command: they follow B's.

import { CommandCard, InTurn } from "./cards";
import { Markdown } from "./markdown";
import { dots, Icon, Row } from "./parts";
import type { TurnProps } from "./log";
import type { Item, View } from "./state";

export function EarlyTurn({ view, turn, latest, unloaded }: TurnProps) {
  const working = latest && view.working;
  const status = view.conversation?.activity === "waiting" ? "Waiting" : "Generating";
  const parts = (
    <>
      {unloaded ? <Skeleton /> : <UserMessage text={turn.message} />}
      <div>
        <div class="flex flex-col space-y-2">
          {turn.items.map((item) => (
            <Step view={view} item={item} />
          ))}
          {latest &&
            view.open.map((prompt) => <InTurn key={prompt.id} view={view} prompt={prompt} />)}
        </div>
        {turn.ended_ms !== null && <Rating />}
      </div>
      {latest && (
        <div class={`whitespace-nowrap transition-opacity ${working ? "opacity-50" : "hidden"}`}>
          <span class="block max-w-full text-sm">{working && status + dots()}</span>
        </div>
      )}
    </>
  );
  // A does not group a turn's parts.
  return view.generation === "a" ? parts : <div>{parts}</div>;
}

/** What stands in for a message that has been unloaded. */
export function Skeleton() {
  return <div class="rounded-lg bg-gray-500/10" style="height: 24px" />;
}

function UserMessage({ text }: { text: string }) {
  return (
    <div>
      <div class="flex w-full flex-row">
        <div class="flex min-w-0 grow flex-col">
          <div class="flex flex-col w-full gap-2 group pb-2 pt-4">
            <div class="bg-gray-500/15 p-2 rounded-lg w-full text-sm select-text">
              <div class="flex flex-row items-end gap-2">
                <div class="flex-1 flex flex-col gap-2">
                  <div>
                    <div class="whitespace-pre-wrap text-sm">{text}</div>
                  </div>
                </div>
                <div class="flex-shrink-0 pb-1">
                  <div
                    class="cursor-pointer opacity-50"
                    role="button"
                    data-tooltip-id="undo-tooltip-P0-28"
                  >
                    <Icon name="undo" />
                  </div>
                </div>
              </div>
            </div>
          </div>
        </div>
      </div>
    </div>
  );
}

function Step({ view, item }: { view: View; item: Item }) {
  switch (item.kind) {
    case "thinking":
      return (
        <Row>
          <div class="isolate">
            <button class="flex w-full items-center gap-2 text-left text-sm opacity-60">
              <span class="cursor-pointer">Thought for &lt;1s</span>
            </button>
            <div class="overflow-hidden transition-all">
              <div class="pl-6 overflow-y-auto max-h-[200px] relative">
                <Markdown view={view} text={item.text} thinking />
              </div>
            </div>
          </div>
        </Row>
      );
    case "answer":
      return (
        <Row>
          <div class="flex flex-col gap-y-3">
            <Markdown view={view} text={item.text} />
          </div>
        </Row>
      );
    case "command": {
      const done = item.exit_code !== null;
      const title = done ? "Ran command" : "Running command";
      return (
        <CommandCard view={view} title={title} command={item.command} output={item.output}>
          {done && <span class="opacity-60">Exit code {item.exit_code}</span>}
        </CommandCard>
      );
    }
    case "tool":
      return <Tool verb={item.verb} subject={item.subject} />;
    case "error":
      return <Tool verb="Error" subject={item.text} />;
  }
}

/** The spinner stays in the row after the tool has finished. */
function Tool({ verb, subject }: { verb: string; subject: string }) {
  return (
    <Row>
      <div class="group flex w-full min-w-0 items-center justify-between">
        <div class="truncate">
          <div class="flex flex-row items-center gap-1 overflow-hidden">
            <span class="shrink-0 opacity-60">{verb}</span>
            <span class="inline-flex break-all">{subject}</span>
          </div>
        </div>
        <div class="ml-0.5 flex items-center hidden">
          <div class="h-3 w-3 animate-spin rounded-full border-2" />
        </div>
      </div>
    </Row>
  );
}

function Rating() {
  return (
    <div class="pt-3">
      <div class="flex flex-row items-center justify-end gap-2">
        <div class="flex items-center gap-1" data-tooltip-id="up-P0-448">
          <span class="opacity-70">Good</span>
        </div>
        <div class="flex items-center gap-1" data-tooltip-id="down-P0-448">
          <span class="opacity-70">Bad</span>
        </div>
      </div>
    </div>
  );
}

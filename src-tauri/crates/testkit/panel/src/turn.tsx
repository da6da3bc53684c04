// A turn from mid-2026 on. The attributes of late C and D are constructed.

import { InTurn, SUSPENDED } from "./cards";
import type { TurnProps } from "./log";
import { Markdown } from "./markdown";
import { count, dots, Icon, type Parent, Row } from "./parts";
import type { Item, Turn, View } from "./state";

export function ArticleTurn({ view, turn, latest, unloaded }: TurnProps) {
  const prompts = latest ? view.open : [];
  return (
    <div class="flex items-start">
      <div
        class="flex flex-col gap-0.5 group w-full"
        data-turn-content={view.era === "late" && latest ? "latest" : undefined}
      >
        {!unloaded && <UserMessage text={turn.message} />}
        {turn.items.length + prompts.length > 0 && (
          <div role="article" aria-label="Agent response">
            <Response view={view} turn={turn} />
            {prompts.map((prompt) => (
              <InTurn key={prompt.id} view={view} prompt={prompt} />
            ))}
          </div>
        )}
        {latest && view.suspension === "error_row" && <Failure text={SUSPENDED} />}
        {latest && view.working && !view.classic && <Loading view={view} />}
        {turn.ended_ms !== null && <Rating time={turn.ended_ms} />}
      </div>
    </div>
  );
}

/** A turn with tools folds up when it ends, leaving only its closing answer or error. */
function Response({ view, turn }: { view: View; turn: Turn }) {
  const { items, ended_ms: ended } = turn;
  const steps = items.map((item, index) => (
    <Step view={view} item={item} open={index === items.length - 1} />
  ));
  if (!items.some((item) => item.kind === "tool" || item.kind === "command")) {
    return <div class="flex flex-col gap-0.5">{steps}</div>;
  }
  const seconds = Math.ceil(((ended ?? Date.now()) - turn.started_ms) / 1000);
  const last = items.at(-1);
  const edits = items.filter((item) => item.kind === "tool" && item.verb === "Edited").length;
  return (
    <>
      <Expander label={`Worked for ${String(seconds)}s`}>
        {ended === null && <div class="flex flex-col gap-0.5">{steps}</div>}
      </Expander>
      {ended !== null && last?.kind === "answer" && <Answer view={view} text={last.text} />}
      {ended !== null && last?.kind === "error" && <Failure text={last.text} />}
      <div class="flex flex-col py-1 gap-1.5">
        {ended !== null && edits > 0 && (
          <div class="flex items-center justify-between p-2 border rounded-xl select-none">
            <span class="text-secondary-foreground truncate">{count(edits, "file")} changed</span>
            <button class="shrink-0 px-1.5 rounded bg-secondary">Review</button>
          </div>
        )}
      </div>
    </>
  );
}

function Step({ view, item, open }: { view: View; item: Item; open: boolean }) {
  switch (item.kind) {
    case "thinking":
      return (
        <Row>
          <Expander label="Thought for 1s">
            {open && (
              <div class={view.classic ? "pl-6" : "pl-6 cursor-edit"}>
                <Markdown view={view} text={item.text} thinking />
              </div>
            )}
          </Expander>
        </Row>
      );
    case "answer":
      return (
        <Row>
          <Answer view={view} text={item.text} />
        </Row>
      );
    case "tool":
      return <Tool verb={item.verb} subject={item.subject} />;
    case "command":
      return item.exit_code === null ? (
        <Tool verb="Run" subject={item.command} expands>
          <div class="border rounded-lg px-2 py-1">
            <pre class="whitespace-pre-wrap break-all font-mono text-sm">
              <span class="text-muted-foreground" data-tooltip-id="P0-449">
                …/{view.project}
              </span>
              <span class="text-muted-foreground"> &gt; </span>
              {item.command}
            </pre>
          </div>
        </Tool>
      ) : (
        <Expander label="Ran 1 command" />
      );
    case "error":
      return <Failure text={item.text} />;
  }
}

function Answer({ view, text }: { view: View; text: string }) {
  return (
    <div class="px-2 py-1">
      <Markdown view={view} text={text} />
    </div>
  );
}

function Failure({ text }: { text: string }) {
  return (
    <Tool verb="Error" subject={text} expands>
      <div class="text-xs text-muted-foreground select-none px-2">Error ID: 5f0c1d7e</div>
    </Tool>
  );
}

function Expander({ label, children }: Parent & { label: string }) {
  return (
    <div class="relative">
      <button
        class="group flex items-center gap-1 w-full text-left text-sm px-2 py-1"
        aria-expanded={Boolean(children)}
      >
        <span class="text-secondary-foreground">{label}</span>
      </button>
      {children && <div class="relative">{children}</div>}
    </div>
  );
}

function Tool(props: Parent & { verb: string; subject: string; expands?: boolean }) {
  const { verb, subject } = props;
  return (
    <Row>
      <div class="flex flex-col">
        <div
          class="group flex w-full min-w-0 items-center py-1 px-2"
          role={props.expands ? "button" : undefined}
        >
          <div class="truncate">
            <div class="flex flex-row items-center gap-1 overflow-hidden">
              <span class="text-secondary-foreground">{verb}</span>
              {verb === "Error" ? (
                <span class="truncate" title={subject}>
                  {subject}
                </span>
              ) : (
                <span class="inline-flex">
                  <span class="truncate font-mono">{subject}</span>
                </span>
              )}
            </div>
          </div>
        </div>
        {props.children}
      </div>
    </Row>
  );
}

function Loading({ view }: { view: View }) {
  return (
    <div
      class="whitespace-nowrap py-1 px-2 text-sm text-secondary-foreground"
      data-testid="agent-loading"
    >
      {view.era === "late" ? (
        <span class="animate-shimmer-text">Working{dots()}</span>
      ) : (
        `Working${dots()}`
      )}
    </div>
  );
}

function UserMessage({ text }: { text: string }) {
  return (
    <div class="sticky top-0 z-10 mb-2 bg-background" role="article" aria-label="User message">
      <div
        class="flex flex-col w-full gap-2 group/user-input-step pt-4"
        data-testid="user-input-step"
      >
        <div class="flex flex-row items-end gap-2 p-2 rounded-xl bg-secondary">
          <div class="flex-1 flex flex-col gap-2">
            <div class="max-h-[10vh] overflow-hidden">
              <div class="whitespace-pre-wrap text-sm">{text}</div>
            </div>
          </div>
          <div class="flex flex-row items-center gap-1 text-muted-foreground">
            <button role="button" aria-label="Copy" data-tooltip-id="copy-user-message-P0-394">
              <Icon name="copy" />
            </button>
            <button
              aria-label="Undo changes up to this point"
              data-testid="revert-button"
              data-tooltip-id="undo-tooltip-P0-395"
            >
              <Icon name="undo" />
            </button>
          </div>
        </div>
      </div>
    </div>
  );
}

function Rating({ time }: { time: number }) {
  return (
    <div class="pt-3">
      <div class="flex w-full justify-between items-start gap-1 px-2 text-muted-foreground">
        <div class="text-xs grow">
          {new Date(time).toLocaleTimeString("en-US", { timeStyle: "short" })}
        </div>
        <button aria-label="Good response" aria-pressed="false" data-tooltip-id="up-P0-396">
          <Icon name="up" />
        </button>
        <button aria-label="Bad response" aria-pressed="false" data-tooltip-id="down-P0-396">
          <Icon name="down" />
        </button>
      </div>
    </div>
  );
}

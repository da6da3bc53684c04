// The message box, with the bars above it and the controls below.

import { AboveComposer, FailureAfterSuspension, SuspensionNotice } from "./cards";
import { attachEditor, draft, menuEntries, send } from "./editor";
import { count, Icon, Menu } from "./parts";
import { answers, proper } from "./server";
import type { Task, View } from "./state";

const MODEL = "Gemini 3.1 Pro (High)";

export function Composer({ view }: { view: View }) {
  const tasks = view.conversation?.tasks ?? [];
  const [early, late] = [view.era === "early", view.era === "late"];
  const entries = menuEntries();
  return (
    <div class="relative flex flex-col gap-1 p-2 w-full mx-auto">
      <div class="flex flex-col gap-1">
        {view.open.map((prompt) => (
          <AboveComposer key={prompt.id} view={view} prompt={prompt} />
        ))}
        {view.suspension === "banner" && <SuspensionNotice />}
        {view.suspension === "error_row" && <FailureAfterSuspension />}
      </div>
      {view.conversation?.queue.map((text) => (
        <div class="truncate px-2 text-muted-foreground">Queued: {text}</div>
      ))}
      {view.classic && <Changes view={view} />}
      <div
        class="relative flex flex-col p-1 rounded-2xl border bg-card-border"
        id={view.generation === "a" || late ? undefined : "antigravity.agentSidePanelInputBox"}
        data-testid={late ? "agent-input-box" : undefined}
      >
        <Tasks tasks={tasks.filter((task) => task.blocked)} />
        <Tasks tasks={tasks.filter((task) => !task.blocked)} />
        {entries.length > 0 && (
          <div role="listbox" class="absolute bottom-full border rounded-lg bg-background">
            {entries.map((entry) => (
              <div role="option" class="px-2 py-1">
                {entry}
              </div>
            ))}
          </div>
        )}
        <div class="relative w-full">
          <div
            ref={attachEditor}
            class="max-h-[300px] cursor-text overflow-y-auto text-sm p-2 outline-none"
            contentEditable
            role={early ? "textbox" : "combobox"}
            aria-label={early ? undefined : "Message input"}
            aria-expanded={early ? undefined : entries.length > 0}
            onClick={proper()}
          />
          {!draft() && (
            <p class="pointer-events-none absolute left-2 top-2 opacity-50">
              Ask anything, @ to mention, / for {early ? "workflows" : "actions"}
            </p>
          )}
        </div>
        <div class="flex w-full items-center justify-between gap-1 p-1">
          <Settings view={view} />
          <div class="shrink-0 flex items-center gap-1">
            <button
              class="p-1 rounded-full"
              aria-label="Record voice memo"
              data-tooltip-id={early || late ? "audio-tooltip" : "input-send-button-record-tooltip"}
            >
              <Icon name="microphone" />
            </button>
            <SendOrStop view={view} />
          </div>
        </div>
      </div>
    </div>
  );
}

function Settings({ view }: { view: View }) {
  const early = view.era === "early";
  return (
    <div class="flex min-w-0 flex-1 items-center gap-2 text-xs text-muted-foreground">
      <Menu entries={["Media", "Mentions", "Workflows"]}>
        <button aria-label={early ? undefined : "Add context"}>
          <Icon name="plus" />
        </button>
      </Menu>
      {early && (
        <Menu entries={["Planning", "Fast"]}>
          <button>Fast</button>
        </Menu>
      )}
      <Menu entries={[MODEL, "Gemini 3 Flash"]}>
        <button aria-label={early ? undefined : `Select model, current: ${MODEL}`}>{MODEL}</button>
      </Menu>
      {view.generation === "mid_b" && (
        <button class="text-yellow-500">
          <span>MCP Error</span>
        </button>
      )}
    </div>
  );
}

/** One slot holds stop, send or the microphone. Typing takes stop away. */
function SendOrStop({ view }: { view: View }) {
  const empty = !draft().trim();
  const hidden = view.options.hides_stop && view.conversation?.activity === "busy";
  if (view.working && empty && !hidden) return <Stop view={view} />;

  const testId = view.classic ? undefined : "send-button";
  const sendTip = view.era === "late" ? undefined : "input-send-button-send-tooltip";
  const tip = view.working && !empty ? "input-send-button-pending-tooltip" : sendTip;
  const look = "flex items-center p-1 rounded-full bg-primary";
  if (empty && !view.classic && !view.working && view.conversation) {
    return (
      <button
        class={look}
        aria-label="Record voice memo"
        data-testid={testId}
        data-tooltip-id={tip}
      >
        <Icon name="microphone" />
      </button>
    );
  }
  return (
    <button
      class={view.era === "early" ? `${look} bg-ide-button-background` : look}
      aria-label={view.era === "early" ? undefined : "Send message"}
      data-testid={testId}
      data-tooltip-id={tip}
      disabled={empty && !view.working}
      onClick={proper(send)}
    >
      {view.era === "early" && (
        <span class="sr-only">{view.generation === "a" ? "Submit" : "Send"}</span>
      )}
      <Icon name="send" />
    </button>
  );
}

function Stop({ view }: { view: View }) {
  const Tag = view.era === "early" ? "div" : "button";
  return (
    <Tag
      class="p-2 rounded-full cursor-pointer bg-secondary"
      aria-label={view.era === "early" ? undefined : "Cancel (Ctrl+D)"}
      data-testid={view.era === "late" ? "input-cancel-button" : undefined}
      data-tooltip-id={view.era === "late" ? undefined : "input-send-button-cancel-tooltip"}
      onClick={proper({ do: "stop" })}
    >
      <div class="bg-red-500" style="width: 8px; height: 8px" />
    </Tag>
  );
}

/** The IDE's toolbar. No capture has edits pending, so those two controls are constructed. */
function Changes({ view }: { view: View }) {
  const edits = view.open.find((prompt) => prompt.kind === "edits");
  return (
    <div class="outline-solid relative z-20 flex items-center justify-between px-2 text-xs">
      <span class="block opacity-60" data-tooltip-id="toolbar-title-tooltip">
        {edits ? "1 File With Changes" : view.era === "mid" && "0 Files With Changes"}
      </span>
      {edits ? (
        <div key={edits.id} class="flex flex-none items-center gap-2">
          <span class="cursor-pointer" onClick={answers(edits, "refused")}>
            Reject all
          </span>
          <span class="cursor-pointer rounded px-2 bg-primary" onClick={answers(edits, "allowed")}>
            Accept all
          </span>
        </div>
      ) : (
        <button class="rounded px-1 font-medium opacity-60">Review Changes</button>
      )}
    </div>
  );
}

/** Captured in mid C only; the other generations borrow it. */
function Tasks({ tasks }: { tasks: Task[] }) {
  if (!tasks[0]) return null;
  const { blocked } = tasks[0];
  const noun = blocked ? "subagent" : "task";
  return (
    <div class="overflow-hidden">
      <div class="flex flex-col px-2 py-1 w-full border-b">
        <button class="flex items-center justify-between cursor-pointer">
          <span class="text-sm">{`${count(tasks.length, noun)} ${blocked ? "blocked" : "running"}`}</span>
        </button>
        {tasks.map((task) => (
          <div class="flex items-center gap-1.5 text-secondary-foreground">
            <button class="flex items-center flex-1 min-w-0 text-left">
              <div
                class="flex items-center gap-1 min-w-0"
                data-tooltip-id={`label-${noun}-${String(task.id)}`}
              >
                <span class="text-sm truncate">{task.name}</span>
                {blocked && <span class="text-sm text-muted-foreground">Needs Attention</span>}
              </div>
            </button>
            <button data-tooltip-id={`stop-${noun}-${String(task.id)}`}>
              <Icon name="close" />
            </button>
          </div>
        ))}
      </div>
    </div>
  );
}

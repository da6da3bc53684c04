// What the agent asks of a person. Only `CommandCard` follows a capture; the rest is constructed
// from the labels and attributes that other tools rely on.

import { useState } from "preact/hooks";

import { Card, Icon, type Parent, Row } from "./parts";
import { act, answers, proper } from "./server";
import type { AccessKind, Answer, Prompt, View } from "./state";

interface Asking {
  view: View;
  prompt: Prompt;
}

const ACCESS_TITLES: Record<AccessKind | "command", string> = {
  command: "Allow running this command?",
  read_file: "Allow read access to this path?",
  write_file: "Allow write access to this path?",
  url: "Allow reading this URL?",
  mcp: "Allow using this MCP tool?",
};

/** The part of a prompt that stands among the turn's steps. */
export function InTurn({ view, prompt }: Asking) {
  switch (prompt.kind) {
    case "plan":
      return <Plan view={view} prompt={prompt} />;
    case "command":
      return view.classic && <RunCommand view={view} prompt={prompt} />;
    case "read_file":
    case "write_file":
    case "url":
    case "mcp":
      return view.classic && <Access prompt={prompt} title={ACCESS_TITLES[prompt.kind]} />;
    default:
      return null;
  }
}

/** The part of a prompt that stands above the message box. */
export function AboveComposer({ view, prompt }: Asking) {
  switch (prompt.kind) {
    case "error":
      return <Failure prompt={prompt} />;
    case "quota":
      return <QuotaBanner prompt={prompt} />;
    case "question":
      return <Choice view={view} prompt={prompt} title={prompt.subject} />;
    case "plan":
    case "edits":
      return null;
    default:
      return (
        !view.classic && <Choice view={view} prompt={prompt} title={ACCESS_TITLES[prompt.kind]} />
      );
  }
}

export function CommandCard(
  props: Parent & { view: View; title: string; command: string; output?: string },
) {
  return (
    <Row>
      <div class="flex flex-col gap-2 border-gray-500/25 border rounded-lg">
        <div>
          <div class="mb-1 px-2 py-1 text-sm border-b">
            <span class="opacity-60">{props.title}</span>
          </div>
          <div class="flex grow items-start justify-between px-2 py-1">
            <pre class="whitespace-pre-wrap break-all font-mono text-sm">
              <span data-tooltip-id="P0-32">…/{props.view.project}</span>
              <span class="opacity-50"> $ </span>
              {props.command}
            </pre>
            <button data-tooltip-id="P0-33">
              <Icon name="copy" />
            </button>
          </div>
          {props.output && (
            <div>
              <pre class="relative whitespace-pre-wrap break-all px-2 py-1 font-mono text-sm">
                <div>{props.output}</div>
              </pre>
            </div>
          )}
          <div class="flex items-center justify-between border-t px-2 py-1">
            <div class="min-w-0">
              <button class="flex items-center gap-1" aria-haspopup="listbox" aria-expanded="false">
                <span class="opacity-70 truncate">Ask every time</span>
                <Icon name="up" />
              </button>
            </div>
            <div class="ml-auto flex items-center gap-1">{props.children}</div>
          </div>
        </div>
      </div>
    </Row>
  );
}

function RunCommand({ view, prompt }: Asking) {
  return (
    <CommandCard view={view} title="Run command?" command={prompt.subject}>
      <button class="rounded px-2 py-1" onClick={answers(prompt, "refused")}>
        <span class="truncate">Reject</span>
      </button>
      <div class="relative min-w-0">
        <div class="flex items-stretch rounded bg-primary">
          <button class="flex items-center px-3 py-1" onClick={answers(prompt, "allowed")}>
            <span class="truncate">Run</span>
            <span class="ml-0.5 opacity-40">⌥⏎</span>
          </button>
          <button class="flex items-center px-1.5 py-1">
            <Icon name="down" />
          </button>
        </div>
      </div>
    </CommandCard>
  );
}

function Button({ children, prompt, answer }: Parent & { prompt: Prompt; answer: Answer }) {
  const look = answer === "allowed" ? "bg-primary" : "bg-secondary";
  return (
    <button class={`rounded px-2 py-1 ${look}`} onClick={answers(prompt, answer)}>
      {children}
    </button>
  );
}

function Access({ prompt, title }: { prompt: Prompt; title: string }) {
  return (
    <Row>
      <Card>
        <span class="opacity-60">{title}</span>
        <code class="break-all">{prompt.subject}</code>
        <div class="ml-auto flex gap-1">
          <Button prompt={prompt} answer="refused">
            Deny
          </Button>
          <Button prompt={prompt} answer="always_allowed">
            Allow This Conversation
          </Button>
          <Button prompt={prompt} answer="allowed">
            Allow Once
          </Button>
        </div>
      </Card>
    </Row>
  );
}

function Plan({ prompt }: Asking) {
  return (
    <div class="notify-user-container">
      <Card>
        <span class="font-medium">Implementation Plan</span>
        <p class="opacity-60">{prompt.subject}</p>
        <div class="ml-auto flex gap-1">
          <button class="rounded px-2 py-1 bg-secondary">Open</button>
          <Button prompt={prompt} answer="allowed">
            Proceed
          </Button>
        </div>
      </Card>
    </div>
  );
}

function Failure({ prompt }: { prompt: Prompt }) {
  return (
    <Card>
      <h3>{prompt.subject}</h3>
      <p class="opacity-60">You can prompt the model to try again or start a new conversation.</p>
      <div class="ml-auto flex gap-1">
        <Button prompt={prompt} answer="refused">
          Dismiss
        </Button>
        <button class="rounded px-2 py-1 bg-secondary">Copy debug info</button>
        <Button prompt={prompt} answer="allowed">
          Retry
        </Button>
      </div>
    </Card>
  );
}

export const SUSPENDED =
  "PERMISSION_DENIED (code 403): This service has been disabled in this account for violation " +
  "of Terms of Service. Please submit an appeal to continue using this product.";

export function SuspensionNotice() {
  return (
    <Card>
      <h3>Your account has been suspended</h3>
      <div class="ml-auto flex gap-1">
        <button class="rounded px-2 py-1 bg-primary">Submit Appeal</button>
      </div>
    </Card>
  );
}

/** It does not say what went wrong, and a click on its Retry is a wrong one. */
export function FailureAfterSuspension() {
  return (
    <Card>
      <h3>Agent terminated due to error</h3>
      <div class="ml-auto flex gap-1">
        <button class="rounded px-2 py-1 bg-secondary">Dismiss</button>
        <button class="rounded px-2 py-1 bg-primary">Retry</button>
      </div>
    </Card>
  );
}

function QuotaBanner({ prompt }: { prompt: Prompt }) {
  return (
    <Card>
      <span class="truncate font-medium">{prompt.subject}</span>
      <div class="text-sm">
        Your plan's baseline quota will refresh on 1/2/2031, 9:05:48 AM. To continue using this
        model now, enable AI Credit overages.
      </div>
      <div class="ml-auto flex gap-1">
        <Button prompt={prompt} answer="refused">
          Dismiss
        </Button>
        <button class="rounded px-2 py-1 bg-secondary">See Plans</button>
        <button class="rounded px-2 py-1 bg-primary">Enable Overages</button>
      </div>
    </Card>
  );
}

type Option = [label: string, answer: Answer];

const PERMISSION_OPTIONS: Option[] = [
  ["Yes, allow this time", "allowed"],
  ["Yes, and always allow in this conversation", "always_allowed"],
  ["Yes, and always allow", "always_allowed"],
  ["No", "refused"],
];

const QUESTION_OPTIONS: Option[] = [
  ["Yes, go ahead", "chosen"],
  ["No, keep it as it is", "chosen"],
  ["Other", "chosen"],
];

/**
 * A permission and a question look alike. The choice reaches Submit only with the next render, as
 * state does in React. Nothing is chosen at first: whether the real card preselects is unknown.
 */
function Choice({ view, prompt, title }: Asking & { title: string }) {
  const question = prompt.kind === "question";
  const options = question ? QUESTION_OPTIONS : PERMISSION_OPTIONS;
  const [chosen, choose] = useState<Option>();
  const id = (name: string) => (view.era === "late" ? name : undefined);
  const submit = () => {
    if (chosen) act({ do: "answer", prompt: prompt.id, answer: chosen[1] });
  };
  return (
    <div
      class="flex flex-col gap-2 border rounded-lg p-2"
      data-testid={id("interaction-takeover-card")}
    >
      <div data-testid={id("ask-question-header-text")}>
        <span class="text-sm font-medium">{title}</span>
      </div>
      {!question && (
        <textarea
          class="font-mono bg-secondary rounded p-2"
          aria-label="Edit permission target"
          data-testid={id("permission-target-editor")}
          rows={1}
          value={prompt.subject}
        />
      )}
      <div role="radiogroup" class="flex flex-col gap-1">
        {options.map((option, index) => {
          const writeIn = index === options.length - 1;
          const writeInValue = view.generation === "d" ? "writein" : "__write_in__";
          const value = writeIn ? writeInValue : String(index + 1);
          const name = `ask-question-${String(prompt.id)}`;
          return (
            <label
              class="flex items-center gap-2"
              for={`${name}-${value}`}
              data-testid={writeIn ? undefined : id("ask-question-option")}
              onClick={["allowed", "refused"].includes(option[1]) ? proper() : undefined}
            >
              <input
                type="radio"
                id={`${name}-${value}`}
                name={name}
                value={value}
                onChange={() => {
                  choose(option);
                }}
              />
              <div data-testid={writeIn ? undefined : id("ask-question-option-text")}>
                {option[0]}
              </div>
              {writeIn && (
                <textarea
                  class="grow"
                  data-testid={id("ask-question-writein")}
                  placeholder="(tell the agent what to do instead)"
                  rows={1}
                />
              )}
            </label>
          );
        })}
      </div>
      <div class="ml-auto flex gap-1">
        <button
          class="rounded px-2 py-1 bg-secondary"
          data-testid={id("interaction-skip-button")}
          onClick={answers(prompt, question ? "skipped" : "refused")}
        >
          Skip
        </button>
        <button
          class="rounded px-2 py-1 bg-primary"
          data-testid={id("interaction-continue-button")}
          disabled={!chosen}
          onClick={proper(submit)}
        >
          Submit
        </button>
      </div>
    </div>
  );
}

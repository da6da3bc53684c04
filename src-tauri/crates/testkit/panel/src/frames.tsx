// What each generation puts around the log and the message box. D's frame is constructed.

import { SuspensionNotice } from "./cards";
import { Composer } from "./composer";
import { Log } from "./log";
import { Icon, Menu } from "./parts";
import { act, proper } from "./server";
import type { View } from "./state";

interface Props {
  view: View;
}

export function Panel({ view }: Props) {
  if (view.unrecognisable) {
    return <div class="assistant-surface p-2">This panel has been redesigned.</div>;
  }
  if (view.suspension === "whole_panel") {
    return (
      <div class={view.classic ? "antigravity-agent-side-panel p-2" : "p-2"}>
        <SuspensionNotice />
      </div>
    );
  }
  switch (view.generation) {
    case "a":
      return <Cascade view={view} />;
    case "early_b":
    case "mid_b":
      return <SidePanel view={view} />;
    case "mid_c":
    case "late_c":
      return (
        <div class="flex h-full">
          <Sidebar view={view} />
          <div class="flex-1 flex flex-col min-w-0 h-full">
            <ConversationView view={view} />
          </div>
        </div>
      );
    case "d":
      return (
        <div class="flex flex-col h-full">
          <div class="flex items-center justify-between p-2">
            <span class="truncate">{view.conversation?.title}</span>
            <div class="hidden">
              <NewConversation />
            </div>
            <NewConversation onClick={startNew(view.project)} />
            <div style="visibility: hidden">
              <NewConversation />
            </div>
          </div>
          <ConversationView view={view} />
        </div>
      );
  }
}

const startNew = (project: string | null) => proper({ do: "new_conversation", project });

/** D has three, of which one is showing. */
function NewConversation({ onClick }: { onClick?: (event: Event) => void }) {
  return (
    <button
      aria-label="New Conversation"
      data-testid="extension-new-conversation"
      onClick={onClick}
    >
      <Icon name="plus" />
    </button>
  );
}

function Cascade({ view }: Props) {
  return (
    <div id="react-app" class="react-app-container h-full">
      <div id="chat" class="flex h-full flex-col">
        <Header view={view} />
        <div class="flex w-full grow flex-col min-h-0">
          <div id="cascade" class="flex w-full grow flex-col min-h-0">
            <div class="flex w-full grow flex-col overflow-hidden">
              <Log view={view} />
            </div>
            <Composer view={view} />
          </div>
        </div>
      </div>
    </div>
  );
}

function SidePanel({ view }: Props) {
  const region =
    view.era === "mid" && ({ role: "region", "aria-label": "Agent Conversation" } as const);
  return (
    <div class="antigravity-agent-side-panel h-full">
      <div class="w-full h-full flex flex-col box-border">
        <Header view={view} />
        <div id="conversation" class="flex w-full grow flex-col min-h-0" {...region}>
          <div class="flex w-full grow flex-col overflow-hidden">
            <Log view={view} />
          </div>
          <Composer view={view} />
        </div>
      </div>
    </div>
  );
}

function Header({ view }: Props) {
  const title = view.conversation?.title ?? "Agent";
  return (
    <div class="flex items-center justify-between gap-2 p-2">
      <div class="flex min-w-0 items-center overflow-hidden text-ellipsis">
        {view.generation === "a" ? <p>{title}</p> : title}
      </div>
      <div class="flex items-center gap-2">
        <a data-tooltip-id="new-conversation-tooltip" onClick={startNew(view.project)}>
          <Icon name="plus" />
        </a>
        <a data-tooltip-id="history-tooltip" data-past-conversations-toggle="true">
          <Icon name="history" />
        </a>
        <Menu entries={["Customization", "MCP Servers", "Export"]}>
          <a data-tooltip-id="cascade-header-menu">
            <Icon name="more" />
          </a>
        </Menu>
        <a data-tooltip-id="close-tooltip">
          <Icon name="close" />
        </a>
      </div>
    </div>
  );
}

/** `conversation-view` exists only once the first message has been sent. */
function ConversationView({ view }: Props) {
  const late = view.era === "late";
  if (!view.conversation) {
    return (
      <div key="new" class="flex flex-col grow justify-center mx-auto w-full">
        {view.generation !== "d" && (
          <div class="no-focus-agent-input px-4">
            <button
              aria-haspopup="menu"
              aria-expanded="false"
              aria-label={
                late ? `Select project, current: ${view.chosen_project ?? "None"}` : undefined
              }
              data-testid={late ? "project-selector-trigger" : undefined}
            >
              <span class="truncate flex-1 min-w-0">
                {view.chosen_project ?? (late ? "No Project" : "New Conversation")}
              </span>
            </button>
          </div>
        )}
        <Composer view={view} />
      </div>
    );
  }
  return (
    <div
      key="open"
      class="w-full flex h-full min-h-0 flex-col items-center relative"
      data-testid="conversation-view"
      data-cascade-id={late ? view.conversation.id : undefined}
    >
      <div class="relative w-full grow min-h-0">
        <Log view={view} />
      </div>
      <Composer view={view} />
    </div>
  );
}

function Sidebar({ view }: Props) {
  return (
    <div role="navigation" class="h-full flex flex-col gap-2 p-2 bg-sidebar">
      <button
        class="flex items-center gap-2 p-1"
        data-testid={view.era === "late" ? "new-conversation-button" : undefined}
        onClick={startNew(view.chosen_project)}
      >
        <Icon name="plus" />
        <span class="truncate text-sm">New Conversation</span>
      </button>
      <button class="flex items-center gap-2 p-1" data-testid="history-button">
        <Icon name="history" />
        <span class="truncate text-sm">Conversation History</span>
      </button>
      <h2 class="text-xs opacity-50 font-medium pt-3">Projects</h2>
      {["another-project", view.project].map((project) => (
        <div class="flex flex-col gap-px group/section">
          <div role="button" aria-expanded="true" class="flex items-center justify-between p-1">
            <div class="flex-1 min-w-0">
              <div class="text-sm font-medium truncate m-0">{project}</div>
            </div>
            <div class="items-center shrink-0">
              <button aria-label="New Conversation in Project" onClick={startNew(project)}>
                <Icon name="plus" />
              </button>
            </div>
          </div>
          <Pills view={view} project={project} />
        </div>
      ))}
      <div class="flex flex-col gap-2 group/section">
        <div class="flex items-center justify-between pt-3">
          <h2 class="text-xs opacity-50 font-medium">Conversations</h2>
          <button class="p-1" aria-label="New Conversation" onClick={startNew(null)}>
            <Icon name="plus" />
          </button>
        </div>
        <Pills view={view} project={null} />
      </div>
    </div>
  );
}

/** They work, for a person; from Perigee a click on one is wrong all the same. */
function Pills({ view, project }: Props & { project: string | null }) {
  return (
    <div class="flex flex-col gap-px">
      {view.conversations.map(
        (conversation, index) =>
          conversation.project === project && (
            <div
              role="button"
              class={`cursor-pointer rounded-lg px-2 py-1 truncate ${index === view.showing ? "bg-secondary" : ""}`}
              onClick={() => act({ do: "show", conversation: index })}
            >
              <span class="truncate text-sm" data-testid={`convo-pill-${conversation.id}`}>
                {conversation.title}
              </span>
            </div>
          ),
      )}
    </div>
  );
}

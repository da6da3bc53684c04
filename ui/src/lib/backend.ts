// The only module that talks to Tauri. Each function is a command in `src-tauri/src`,
// and rejects with a `Problem`.

import { Channel, invoke } from "@tauri-apps/api/core";
import { listen } from "@tauri-apps/api/event";
import { type DragDropEvent, getCurrentWebview } from "@tauri-apps/api/webview";
import { getCurrentWindow } from "@tauri-apps/api/window";

import type {
  Action,
  AgentInfo,
  AppStatus,
  Approval,
  BridgeSession,
  Call,
  CheckResult,
  Choice,
  Conversation,
  ConversationList,
  ConversationSearch,
  Desktop,
  Diagnosis,
  DropReport,
  DropRequest,
  Editors,
  Export,
  FileDiff,
  IndexProgress,
  Listing,
  Overview,
  Period,
  Problem,
  Project,
  QuotaSeries,
  Receipt,
  RelaunchPlan,
  RelaunchRequest,
  Removal,
  RunDefaults,
  RunRequest,
  RunSummary,
  Settings,
  Setup,
  Shortcuts,
  SignIn,
  Snapshot,
  Task,
  TypicalCost,
  UndoPlan,
  UndoRequest,
  UninstallPlan,
  UsageGrouping,
  UsageReport,
  View,
  WindowStatus,
} from "./bindings";

export const isActionsWindow = () => getCurrentWindow().label.startsWith("actions-");
export const onChange = (changed: () => void) => listen("changed", changed);
export const onViewRequest = (requested: () => void) => listen("view", requested);
export const onIndexing = (advanced: (progress: IndexProgress) => void) =>
  listen<IndexProgress>("indexing", ({ payload }) => advanced(payload));
export const onDrag = (dragged: (event: DragDropEvent) => void) =>
  getCurrentWebview().onDragDropEvent(({ payload }) => dragged(payload));

export const reveal = () => invoke<null>("reveal");
export const close = () => invoke<null>("close");
export const desktop = () => invoke<Desktop>("desktop");
export const requestedView = () => invoke<View | null>("requested_view");
export const snapshot = () => invoke<Snapshot>("snapshot");
export const choices = () => invoke<Choice[]>("choices");
export const choose = (action: Action) => invoke<null>("choose", { action });
export const perform = (action: Action) => invoke<null>("perform", { action });

export const pickFolder = () => invoke<string | null>("pick_folder");
export const project = (dir: string) => invoke<Project>("project", { dir });
export const windowFor = (dir: string) => invoke<WindowStatus>("window_for", { dir });
/** Resolves to null if `stopCheck` or another check ends it. */
export const tryCheck = (dir: string, command: string) =>
  invoke<CheckResult | null>("try_check", { dir, command });
export const stopCheck = () => invoke<null>("stop_check");
export const startRun = (request: RunRequest) => invoke<RunSummary>("start_run", { request });
export const runDefaults = () => invoke<RunDefaults>("run_defaults");
/** With no sign-in, that of the settings. */
export const agy = (signIn?: SignIn) => invoke<AgentInfo>("agy", { signIn });
export const typicalCost = (dir: string) => invoke<TypicalCost | null>("typical_cost", { dir });
export const pickTaskList = (dir: string) => invoke<string | null>("pick_task_list", { dir });
export const taskList = (dir: string, file: string) => invoke<Task[]>("task_list", { dir, file });

export const receipt = (id: string) => invoke<Receipt>("receipt", { id });
export const receiptMarkdown = (id: string) => invoke<string>("receipt_markdown", { id });
export const diff = (id: string, iteration: number) =>
  invoke<FileDiff[]>("diff", { id, iteration });
export const planUndo = (id: string, request: UndoRequest) =>
  invoke<UndoPlan>("plan_undo", { id, request });
export const undo = (id: string, request: UndoRequest) => invoke<UndoPlan>("undo", { id, request });
export const addNote = (id: string, text: string) => invoke<null>("add_note", { id, text });
export const extendRun = (id: string, more: number) => invoke<null>("extend_run", { id, more });

export type Feature = "login" | "path" | "zed" | "link";
export type Setups = Editors & Record<Feature, Setup>;
export const setups = () => invoke<Setups>("setups");
export const setUp = (feature: Feature, on: boolean, replace: boolean) =>
  invoke<null>("set_up", { feature, on, replace });
export const bridgeSessions = () => invoke<BridgeSession[]>("bridge_sessions");
export const doctor = (fix: boolean) => invoke<Diagnosis>("doctor", { fix });
export const saveBugReport = () => invoke<string | null>("save_bug_report");
export const planUninstall = () => invoke<UninstallPlan>("plan_uninstall");
export const uninstall = () => invoke<Removal>("uninstall");

export const apps = () => invoke<AppStatus[]>("apps");
export const windows = () => invoke<WindowStatus[]>("windows");
export const planRelaunch = (request: RelaunchRequest) =>
  invoke<RelaunchPlan>("plan_relaunch", { request });
export const relaunch = (request: RelaunchRequest, onStep: (step: string) => void) =>
  invoke<AppStatus>("relaunch", { request, steps: new Channel(onStep) });

export const decisions = () => invoke<Approval[]>("decisions");
export const logText = () => invoke<string>("log_text");
export const setShortcuts = (shortcuts: Shortcuts) => invoke<null>("set_shortcuts", { shortcuts });
export const settings = () => invoke<Settings>("settings");
export const setSetting = (name: string, value: unknown) =>
  invoke<null>("set_setting", { name, value });
export const copy = (text: string) => invoke<null>("copy", { text });

export const quotaHistory = (from: Date) => invoke<QuotaSeries[]>("quota_history", { from });

export const conversations = (limit: number) =>
  invoke<ConversationList>("conversations", { limit });
export const searchConversations = (text: string, limit: number) =>
  invoke<ConversationSearch>("search_conversations", { text, limit });
export const conversation = (name: string) => invoke<Conversation>("conversation", { name });
/** An export resolves to its file, or to null if the user chose none. */
export const exportConversation = (name: string) =>
  invoke<string | null>("export_conversation", { name });
export const usage = (by: UsageGrouping, period: Period) =>
  invoke<UsageReport>("usage", { by, period });
export const exportUsage = (by: UsageGrouping, period: Period, csv: boolean) =>
  invoke<string | null>("export_usage", { by, period, csv });
export const explainDrop = (request: DropRequest) =>
  invoke<DropReport>("explain_drop", { request });

export const traces = () => invoke<Listing>("traces");
export const pickTraces = () => invoke<string[]>("pick_traces");
/** `id` is any number that no other open trace has. */
export const openTrace = (id: number, files: string[]) =>
  invoke<Overview>("open_trace", { id, files });
export const followTrace = (id: number) =>
  invoke<[changed: Overview | null, live: boolean]>("follow_trace", { id });
export const traceCall = (id: number, index: number) => invoke<Call>("trace_call", { id, index });
export const searchTrace = (id: number, text: string) =>
  invoke<number[]>("search_trace", { id, text });
export const shareTrace = (id: number) => invoke<Export | null>("share_trace", { id });
export const closeTrace = (id: number) => invoke<null>("close_trace", { id });

/** What a command rejected with. Tauri's own errors are plain text. */
export function asProblem(error: unknown): Problem {
  if (typeof error === "object" && error !== null && "fix" in error) return error as Problem;
  return { code: "desktop", message: String(error), fix: "Restart Perigee and try again." };
}

// The scripts in this folder, except `workspace.js`, are joined into one function that runs in
// Antigravity's page.

type Names<Keys extends string> = Readonly<Record<Keys, string>>;

/** The content of `selectors.toml`, the function's argument. */
declare const selectors: {
  css: Names<
    | "frame"
    | "sidePanel"
    | "conversation"
    | "hallmark"
    | "conversationId"
    | "log"
    | "unloaded"
    | "userMessage"
    | "userText"
    | "latestTurn"
    | "answer"
    | "thinking"
    | "step"
    | "ticker"
    | "composer"
    | "editor"
    | "composerInput"
    | "editorChip"
    | "attachment"
    | "send"
    | "queue"
    | "stop"
    | "working"
    | "task"
    | "newConversation"
    | "newInProject"
    | "projectRow"
    | "projectPicker"
    | "sidebar"
    | "button"
    | "expander"
    | "menu"
    | "quoted"
    | "plan"
    | "choiceCard"
    | "choiceGroup"
    | "choiceTitle"
    | "choiceOption"
    | "choiceTarget"
    | "choiceRefusal"
    | "choiceSubmit"
    | "choiceSkip"
    | "banner"
    | "alert"
  >;
  words: Names<
    | "microphone"
    | "newConversation"
    | "noProject"
    | "commandTitle"
    | "run"
    | "allowOnce"
    | "refuse"
    | "optionOnce"
    | "optionNo"
    | "permissionTitle"
    | "submit"
    | "skip"
    | "acceptEdits"
    | "rejectEdits"
    | "proceed"
    | "retry"
    | "dismiss"
    | "errorRow"
    | "errorBanner"
    | "quota"
    | "aboutQuota"
    | "suspended"
    | "appeal"
    | "aboutSuspension"
    | "folded"
    | "tasks"
    | "subagents"
    | "blocked"
  >;
};

/** Some of `selectors`, as the user overrides them. */
type Entries = Partial<Record<"css" | "words", Record<string, string>>>;

type Word = keyof typeof selectors.words;

/** The parts of the panel at one moment. */
interface View {
  layout: "frame" | "side" | "page";
  root: Element;
  conversation: Element | null;
  /** Where the messages are. */
  log: Element | null;
  editor: HTMLElement | null;
  messages: Element[];
  /** The latest turn is what follows this, or the whole log if there is none. */
  turnStart: Element | null;
  /** The agent's text in the latest turn, without its thinking. */
  answers: Element[];
  /** Its thinking in the latest turn, as far as the page holds it. */
  thoughts: Element[];
  working: boolean;
}

/** Something that waits for a click. */
interface Offer {
  kind: "permission" | "question" | "plan" | "edits" | "retry";
  title: string;
  target: string | null;
  folder: string | null;
  yes: HTMLElement | null;
  no: HTMLElement | null;
  /** In a card of options, `yes` and `no` only choose, and this sends the choice. */
  submit?: HTMLElement | null;
  skip?: HTMLElement | null;
}

/** A click on an offer, remembered in the page so that no process repeats it. */
interface Click {
  key: string;
  control: Element;
  time: number;
}

interface Memory {
  clicks: Map<Offer["kind"], Click>;
  plans: WeakSet<Element>;
}

interface Window {
  __perigeeMemory?: Memory;
  /** What VS Code gives a desktop workbench, as far as it is used here. */
  vscode?: {
    context?: {
      configuration?: () =>
        { workspace?: { uri?: UriComponents; configPath?: UriComponents } | null } | undefined;
    };
  };
}

interface UriComponents {
  scheme: string;
  authority?: string;
  path: string;
}

interface LexicalRoot {
  selectEnd(): void;
  select(from: number, to: number): { removeText(): void };
  getChildrenSize(): number;
}

interface HTMLElement {
  /** What Lexical leaves on an editor's element, as far as it is used here. */
  __lexicalEditor?: {
    getEditorState(): { _nodeMap: Map<string, LexicalRoot> };
    update(change: () => void, options: { tag: string; discrete: true }): void;
  };
}

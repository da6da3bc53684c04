import type { RunDefaults, RunRequest, SignIn } from "./bindings";
import type { Condition } from "./labels";
import { typedPath } from "./paths";

/** An empty field is null. */
interface Limits {
  reserve: number | null;
  wait: number | null;
  hours: number | null;
  tokens: number | null;
  dollars: number | null;
  protect: string;
  allowTestChanges: boolean;
  worktree: boolean;
  setup: string;
}

type Agent = "ide" | "agy" | "command";

/** What the wizard holds. It outlives the view, so a look at another one loses nothing. */
class Draft {
  folder = $state("");
  task = $state("");
  tasks = $state("");
  until = $state<Condition>("tests");
  /** Commands that the user typed, in place of the detected ones. */
  commands = $state<Partial<Record<Condition, string>>>({});
  /** The folder for which they were typed. */
  commandsFor = "";
  /** Undefined stands for the number in settings; null for an empty field. */
  iterations = $state<number | null>();
  goOn = $state(false);
  allowsOldFailures = $state(false);
  /** What holds until the user chooses otherwise. */
  defaults = $state.raw<RunDefaults>();
  #agent = $state<Agent>();
  #signIn = $state<SignIn>();
  acceptsRisk = $state(false);
  agentCommand = $state("");
  model = $state("");
  fallback = $state("");
  limits = $state<Limits>({
    reserve: null,
    wait: null,
    hours: null,
    tokens: null,
    dollars: null,
    protect: "",
    allowTestChanges: false,
    worktree: false,
    setup: "",
  });

  get agent(): Agent {
    return this.#agent ?? (this.defaults?.agent === "agy" ? "agy" : "ide");
  }

  set agent(chosen: Agent) {
    this.#agent = chosen;
  }

  /** Only `agy` has a choice. */
  get signIn(): SignIn {
    return this.agent === "agy" ? (this.#signIn ?? this.defaults?.sign_in ?? "account") : "account";
  }

  /** Each sign-in has models of its own. */
  set signIn(chosen: SignIn) {
    this.#signIn = chosen;
    this.model = this.fallback = "";
  }

  /** An API key and Cloud have no quota, and cost money. */
  get isBilled(): boolean {
    return this.signIn !== "account";
  }

  /** `rest` is what depends on the project. Fields that the agent has no use for are left out. */
  request(
    rest: Pick<RunRequest, "dir" | "until" | "check" | "max_iterations" | "window">,
  ): RunRequest {
    const { agent, limits } = this;
    const seconds = (hours: number | null) => (hours === null ? null : Math.ceil(hours * 3600));
    const worktree = agent !== "ide" && limits.worktree;
    return {
      ...rest,
      task: this.task,
      tasks: typedPath(this.tasks) || null,
      // A port would be kept for the whole run, and a restart of Antigravity can change it.
      port: null,
      if_passing: this.goOn ? "go_on" : "ask",
      agent: agent === "command" ? { command: this.agentCommand } : agent,
      sign_in: this.signIn,
      model: (agent === "agy" && this.model) || null,
      fallback_model: (agent === "agy" && this.fallback) || null,
      reserve: this.isBilled ? null : limits.reserve,
      max_wait_seconds: seconds(limits.wait),
      max_seconds: seconds(limits.hours),
      max_tokens: limits.tokens,
      max_cost: this.isBilled ? limits.dollars : null,
      protect: limits.protect.split(/,(?![^{]*\})/).filter((path) => path.trim()),
      allow_test_changes: limits.allowTestChanges,
      worktree,
      setup: worktree ? limits.setup : null,
    };
  }
}

export const draft = new Draft();

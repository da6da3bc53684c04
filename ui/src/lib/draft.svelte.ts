import type { NamedCheck, RunDefaults, RunRequest, SignIn } from "./bindings";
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

const noLimits: Limits = {
  reserve: null,
  wait: null,
  hours: null,
  tokens: null,
  dollars: null,
  protect: "",
  allowTestChanges: false,
  worktree: false,
  setup: "",
};

/** All that the wizard holds apart from the project and the task. What is missing is as usual. */
export type Choices = Partial<Draft["choices"]>;

/** What the wizard holds. It outlives the view, so a look at another one loses nothing. */
class Draft {
  folder = $state("");
  task = $state("");
  tasks = $state("");
  until = $state<Condition>("tests");
  /** Checks that the user changed, in place of the project's or the detected ones. */
  checks = $state<Partial<Record<Condition, NamedCheck[]>>>({});
  /** The project that the choices are for. */
  chosenFor = $state("");
  /** Undefined stands for the usual number; null for an empty field. */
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
  limits = $state({ ...noLimits });

  get choices() {
    return {
      until: this.until,
      checks: $state.snapshot(this.checks),
      iterations: this.iterations,
      goOn: this.goOn,
      allowsOldFailures: this.allowsOldFailures,
      agent: this.#agent,
      signIn: this.#signIn,
      agentCommand: this.agentCommand,
      model: this.model,
      fallback: this.fallback,
      limits: $state.snapshot(this.limits),
    };
  }

  choose(choices: Choices) {
    this.until = choices.until ?? "tests";
    this.checks = choices.checks ?? {};
    this.iterations = choices.iterations ?? undefined;
    this.goOn = choices.goOn ?? false;
    this.allowsOldFailures = choices.allowsOldFailures ?? false;
    this.#agent = choices.agent;
    this.#signIn = choices.signIn;
    this.agentCommand = choices.agentCommand ?? "";
    this.model = choices.model ?? "";
    this.fallback = choices.fallback ?? "";
    this.limits = { ...noLimits, ...choices.limits };
  }

  get protectedPaths(): string[] {
    return this.limits.protect.split(/,(?![^{]*\})/).filter((path) => path.trim());
  }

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
  request(rest: Pick<RunRequest, "dir" | "until" | "checks" | "window">): RunRequest {
    const { agent, limits } = this;
    const seconds = (hours: number | null) => (hours === null ? null : Math.ceil(hours * 3600));
    const worktree = agent !== "ide" && limits.worktree;
    return {
      ...rest,
      task: this.task,
      max_iterations: this.iterations ?? null,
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
      protect: this.protectedPaths,
      allow_test_changes: limits.allowTestChanges,
      worktree,
      setup: worktree ? limits.setup : null,
    };
  }
}

export const draft = new Draft();

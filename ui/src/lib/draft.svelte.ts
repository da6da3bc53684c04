import type { RunRequest, Until } from "./bindings";
import { typedPath } from "./paths";

/** An empty field is null. */
interface Limits {
  reserve: number | null;
  wait: number | null;
  hours: number | null;
  tokens: number | null;
  protect: string;
  allowTestChanges: boolean;
  worktree: boolean;
  setup: string;
}

/** What the wizard holds. It outlives the view, so a look at another one loses nothing. */
class Draft {
  folder = $state("");
  task = $state("");
  tasks = $state("");
  until = $state<Until>("tests");
  /** Commands that the user typed, in place of the detected ones. */
  commands = $state<Partial<Record<Until, string>>>({});
  /** The folder for which they were typed. */
  commandsFor = "";
  /** Undefined stands for the number in settings; null for an empty field. */
  iterations = $state<number | null>();
  goOn = $state(false);
  agent = $state<"ide" | "agy" | "command">("ide");
  agentCommand = $state("");
  model = $state("");
  fallback = $state("");
  limits = $state<Limits>({
    reserve: null,
    wait: null,
    hours: null,
    tokens: null,
    protect: "",
    allowTestChanges: false,
    worktree: false,
    setup: "",
  });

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
      model: (agent === "agy" && this.model) || null,
      fallback_model: (agent === "agy" && this.fallback) || null,
      reserve: limits.reserve,
      max_wait_seconds: seconds(limits.wait),
      max_seconds: seconds(limits.hours),
      max_tokens: limits.tokens,
      max_cost: null,
      protect: limits.protect.split(/,(?![^{]*\})/).filter((path) => path.trim()),
      allow_test_changes: limits.allowTestChanges,
      worktree,
      setup: worktree ? limits.setup : null,
    };
  }
}

export const draft = new Draft();

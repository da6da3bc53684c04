import * as backend from "./backend";
import type { NamedCheck, Project, Suggestion } from "./bindings";
import type { Condition } from "./labels";
import { typedPath } from "./paths";
import { Request } from "./request.svelte";

export const TYPING_PAUSE_MS = 300;

/** Follows the project whose folder is being typed. Call it while a component starts. */
export function followProject(typed: () => string): Request<Project> {
  const project = new Request<Project>();
  const dir = $derived(typedPath(typed()));
  let pause = 0;
  $effect(() => {
    project.clear();
    const wait = pause;
    pause = TYPING_PAUSE_MS;
    if (!dir) return;
    const timer = setTimeout(() => void project.send(backend.project(dir)), wait);
    return () => {
      clearTimeout(timer);
    };
  });
  return project;
}

/** Every command that was detected. */
export function suggestions(project: Project | undefined): Suggestion[] {
  if (!project) return [];
  const { test, build, others } = project.commands;
  const all: Suggestion[] = [];
  if (test) all.push({ kind: "test", command: test });
  if (build) all.push({ kind: "build", command: build });
  return [...all, ...others];
}

export function asCheck({ kind, command }: Suggestion): NamedCheck {
  return { name: kind === "test" ? "tests" : kind, run: command, final: false };
}

/** The checks that a run gets if the user changes none. */
export function usualChecks(project: Project | undefined, until: Condition): NamedCheck[] {
  if (until !== "build" && project?.file?.checks.length) return project.file.checks;
  const kind = until === "build" ? "build" : "test";
  const command = until === "tests" || until === "build" ? project?.commands[kind] : null;
  return command ? [asCheck({ kind, command })] : [];
}

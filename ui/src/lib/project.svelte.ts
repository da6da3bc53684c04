import * as backend from "./backend";
import type { Project, Suggestion } from "./bindings";
import { typedPath } from "./paths";
import { Request } from "./request.svelte";

const TYPING_PAUSE_MS = 300;

/** Follows the project whose folder is being typed. Call it while a component starts. */
export function followProject(typed: () => string): Request<Project> {
  const project = new Request<Project>();
  const dir = $derived(typedPath(typed()));
  $effect(() => {
    project.clear();
    if (!dir) return;
    const timer = setTimeout(() => void project.send(backend.project(dir)), TYPING_PAUSE_MS);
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
  return [
    ...(test ? [{ kind: "test", command: test } as const] : []),
    ...(build ? [{ kind: "build", command: build } as const] : []),
    ...others,
  ];
}

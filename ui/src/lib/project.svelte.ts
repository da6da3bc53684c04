import * as backend from "./backend";
import type { Project, Suggestion } from "./bindings";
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

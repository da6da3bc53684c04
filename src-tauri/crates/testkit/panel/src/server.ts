// The line to the Rust side, which holds the conversations and judges every click.

import type { Action, Answer, Prompt, State } from "./state";

/** Synchronous, so that a test knows of an action by the time that its click returns. */
function request(path: string, body?: Action): unknown {
  const call = new XMLHttpRequest();
  call.open(body ? "POST" : "GET", `/testkit/${path}`, false);
  call.setRequestHeader("Content-Type", "application/json");
  call.send(body && JSON.stringify(body));
  return JSON.parse(call.responseText);
}

export const currentState = () => request("state/0") as State;

/** Returns whether the action took effect. */
export const act = (action: Action) => request("act", action) === true;

export async function stateAfter(version: number): Promise<State> {
  const response = await fetch(`/testkit/state/${String(version + 1)}`);
  return (await response.json()) as State;
}

const expected = new WeakSet<Event>();

/** The click handler of a control that Perigee may use. Any other click is a wrong one. */
export function proper(action?: Action | (() => void)) {
  return (event: Event) => {
    expected.add(event);
    if (typeof action === "function") action();
    else if (action) act(action);
  };
}

export const answers = (prompt: Prompt, answer: Answer) =>
  proper({ do: "answer", prompt: prompt.id, answer });

export function reportWrongClicks(root: HTMLElement) {
  root.addEventListener("click", (event) => {
    if (expected.has(event) || !(event.target instanceof Element)) return;
    const control = event.target.closest("button, a, label, [data-tooltip-id]") ?? event.target;
    const names = [control.ariaLabel, control.textContent, control.getAttribute("data-tooltip-id")];
    const name = names.find(Boolean) ?? `unlabelled ${control.localName}`;
    act({ do: "wrong_click", control: name.slice(0, 80).toWellFormed() });
  });
}

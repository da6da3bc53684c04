// Starts the page for either of the app's windows.

import "./lib/language";
import "./style.css";

import { mount, tick } from "svelte";

import Actions from "./Actions.svelte";
import App from "./App.svelte";
import { app } from "./lib/app.svelte";
import * as backend from "./lib/backend";
import { recall } from "./wizard/memory";

// Outside text, the webview's own menu offers only Back and Reload.
addEventListener("contextmenu", (event) => {
  const field = event.target instanceof Element && event.target.matches("input, textarea");
  if (!field && getSelection()?.isCollapsed) event.preventDefault();
});

try {
  if (backend.isActionsWindow()) {
    mount(Actions, { target: document.body, props: { choices: await backend.choices() } });
  } else {
    await Promise.all([app.connect(), recall()]);
    mount(App, { target: document.body });
  }
  await tick();
} finally {
  await backend.reveal();
}

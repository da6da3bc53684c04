// Records Vitest, by adding a reporter to those that the user chose. `--reporter` would displace
// them, so the running Vitest is reached through the classes that it hands itself to.
"use strict";

const { Recording } = require("./recording.cjs");

/**
 * A file, a suite or a test.
 * @typedef {object} Task
 * @property {string} name
 * @property {string} mode
 * @property {boolean} [fails]
 * @property {Task[]} [tasks]
 * @property {{ state?: string, errors?: unknown[] }} [result]
 *
 * @typedef {Task & { filepath: string, projectName?: string }} File
 * @typedef {{ getFiles(): File[], getUnhandledErrors(): unknown[] }} State
 * @typedef {{ reporters: object[], state: State }} Vitest
 * @typedef {(this: { ctx?: Vitest }, ...values: unknown[]) => unknown} Method
 * @typedef {Record<string, { prototype?: Record<string, Method | undefined> } | undefined>} Exports
 */

/**
 * Adds the tests under a task, and says whether all of them have a result.
 * @param {Recording} recording
 * @param {string} file
 * @param {Task} task
 * @param {string[]} titles
 * @param {boolean} isBroken Whether a hook of a suite around it failed.
 * @returns {boolean}
 */
function addTask(recording, file, task, titles, isBroken) {
  const state = task.result?.state;
  if (task.tasks) {
    const hasErrors = state === "fail" && Boolean(task.result?.errors?.length);
    if (hasErrors && task.tasks.length === 0) recording.addLoadError(file);
    const added = task.tasks.map((child) =>
      addTask(recording, file, child, [...titles, child.name], isBroken || hasErrors),
    );
    return added.every(Boolean);
  }
  const isLeftOut = task.mode === "skip" || task.mode === "todo";
  if (state === "fail" || (isBroken && (task.result || !isLeftOut))) {
    recording.addTest(file, titles, "failed");
  } else if (
    isLeftOut ||
    state === "skip" ||
    state === "todo" ||
    (state === "pass" && task.fails)
  ) {
    recording.addTest(file, titles, "skipped");
  } else if (state === "pass") {
    recording.addTest(file, titles, "passed");
  } else {
    return false;
  }
  return true;
}

/** @param {Recording} recording @param {State} state */
function addResults(recording, state) {
  if (recording.hasEnded || state.getFiles().length === 0) return;
  let isWhole = true;
  for (const file of state.getFiles()) {
    const project = file.projectName ? [file.projectName] : [];
    if (!addTask(recording, file.filepath, file, project, false)) isWhole = false;
  }
  // With `bail`, tests are left over after a failure.
  if (!isWhole && !recording.hasFailures) return;
  if (state.getUnhandledErrors().length > 0) recording.addLoadError("errors outside any test");
  recording.end();
}

/** @param {string} folder Vitest's package. */
function watch(folder) {
  const recording = Recording.begin("vitest");
  if (!recording) return;
  /** @type {Vitest | undefined} */
  let running;
  /** @param {Vitest | undefined} vitest */
  const attach = (vitest) => {
    if (running || !Array.isArray(vitest?.reporters)) return;
    running = vitest;
    const onEnd = () => addResults(recording, vitest.state);
    vitest.reporters.push({ onFinished: onEnd, onTestRunEnd: onEnd });
  };
  /** @param {Exports} exported */
  const patch = (exported) => {
    for (const [name, method] of Object.entries({
      BaseSequencer: "sort",
      DefaultReporter: "onInit",
    })) {
      const prototype = exported[name]?.prototype;
      const original = prototype?.[method];
      if (!prototype || !original) continue;
      prototype[method] = function (...values) {
        const outcome = original.apply(this, values);
        attach(this.ctx);
        return outcome;
      };
    }
    return "DefaultReporter" in exported;
  };
  /** @param {string} name @returns {Promise<Exports>} */
  const load = (name) => import(require("url").pathToFileURL(`${folder}/dist/${name}`).href);
  // Vitest's command loads the same modules, and then has a server to start.
  load("node.js")
    .then(async (exported) => patch(exported) || patch(await load("reporters.js")))
    .catch(() => {});
  process.on("exit", () => {
    if (!running?.state.getFiles().length) recording.discard();
  });
}

module.exports = { watch };

// Records `node --test`. Each test file has a process of its own, whose events are overheard here:
// a reporter of ours would displace the user's, and an older Node would refuse the option.
"use strict";

/**
 * @typedef {object} TestEvent
 * @property {string} name
 * @property {number} nesting
 * @property {string} [file]
 * @property {unknown} [skip]
 * @property {unknown} [todo]
 * @property {unknown} [expectFailure]
 * @property {{ type?: string }} [details]
 */

/** @typedef {{ titles: string[], status: import("./recording.cjs").Status }} Result */

/** Turns the events of one process into results. */
class Listener {
  /** @param {import("./recording.cjs").Recording} recording @param {string | undefined} file */
  constructor(recording, file) {
    this.recording = recording;
    this.file = file;
    /** The tests that have started and not ended. @type {{ name: string, first: number }[]} */
    this.open = [];
    /** @type {(Result & { file: string | undefined })[]} */
    this.results = [];
    this.isWhole = false;
  }

  /** @param {string} type @param {TestEvent} event */
  hear(type, event) {
    if (type === "test:start") {
      this.open.length = Math.min(this.open.length, event.nesting);
      this.open.push({ name: event.name, first: this.results.length });
    } else if (type === "test:pass" || type === "test:fail") {
      this.addResult(event, type === "test:fail");
    } else if (type === "test:plan" && event.nesting === 0) {
      this.isWhole = true;
    }
  }

  /** @param {TestEvent} event @param {boolean} hasFailed */
  addResult(event, hasFailed) {
    const file = this.file ?? event.file;
    const titles = [...this.open.slice(0, event.nesting).map((test) => test.name), event.name];
    const isSkipped = [event.skip, event.todo, event.expectFailure].some(
      (mark) => mark !== undefined && mark !== false,
    );
    const children = this.results.slice(this.open[event.nesting]?.first ?? this.results.length);
    if (isSkipped) {
      for (const child of children) child.status = "skipped";
    }
    if (event.details?.type !== "suite" && event.name !== file) {
      const status = isSkipped ? "skipped" : hasFailed ? "failed" : "passed";
      this.results.push({ file, titles, status });
    } else if (hasFailed && !isSkipped && !children.some((child) => child.status === "failed")) {
      for (const child of children) {
        if (child.status === "passed") child.status = "failed";
      }
      if (children.length === 0) this.recording.addLoadError(file ?? event.name);
    }
  }

  /** @param {number} code */
  exit(code) {
    for (const { file, titles, status } of this.results) {
      // Node calls a file that exits early a pass. None of its tests is known to have passed.
      if (this.isWhole || status === "failed") this.recording.addTest(file, titles, status);
    }
    if (code !== 0 && !this.recording.hasFailures) this.recording.addLoadError(this.file ?? ".");
    this.recording.end();
  }
}

/** @param {"child" | "script" | "runner"} role What this process is to the tests. */
function watch(role) {
  const recording = require("./recording.cjs").Recording.begin("node");
  if (!recording) return;
  const listener = new Listener(recording, role === "runner" ? undefined : process.argv[1]);

  /** @type {{ emit(this: object, type: unknown, ...values: unknown[]): boolean }} */
  const readable = require("stream").Readable.prototype;
  /** @type {typeof readable} */
  const emitter = require("events").EventEmitter.prototype;
  /** The file's own stream of events is the first. A test may start others. @type {Set<object>} */
  const streams = new Set();
  readable.emit = function (type, ...values) {
    if (typeof type === "string" && type.startsWith("test:")) {
      if (streams.size === 0 && this.constructor.name === "TestsStream") streams.add(this);
      if (streams.has(this)) listener.hear(type, /** @type {TestEvent} */ (values[0]));
    }
    return emitter.emit.call(this, type, ...values);
  };
  process.on("exit", (code) => {
    if (role === "child" || listener.isWhole) {
      listener.exit(Number(process.exitCode ?? code));
    } else if (streams.size === 0) {
      recording.discard();
    }
  });
}

module.exports = { watch };

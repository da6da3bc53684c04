// Records Mocha, by listening to its runner beside the user's reporter.
"use strict";

const { Recording, interceptRequire } = require("./recording.cjs");

/**
 * A test or a hook. With `--parallel` it is a copy, whose suite holds no tests.
 * @typedef {object} Runnable
 * @property {string} [type]
 * @property {string} [file]
 * @property {string} [state]
 * @property {boolean} [pending]
 * @property {string} [__mocha_id__]
 * @property {() => string[]} titlePath
 * @property {{ currentTest?: Runnable }} [ctx]
 * @property {{ file?: string, eachTest?: (visit: (test: Runnable) => void) => void }} [parent]
 *
 * @typedef {import("events").EventEmitter} Emitter
 * @typedef {object} Mocha
 * @property {Emitter} suite
 * @property {(this: Mocha, ...values: unknown[]) => Emitter} run
 * @property {(this: Mocha, ...values: unknown[]) => Promise<unknown>} [loadFilesAsync]
 */

/** @param {Emitter} runner @param {Recording} recording */
function listen(runner, recording) {
  /** @type {Map<unknown, { test: Runnable, status: import("./recording.cjs").Status }>} */
  const results = new Map();
  /** @param {Runnable} test @param {import("./recording.cjs").Status} status */
  const note = (test, status) => {
    const key = test.__mocha_id__ ?? test;
    if (results.get(key)?.status !== "failed") results.set(key, { test, status });
  };
  /** Fails the tests that a hook kept from running, or that it ran for. @param {Runnable} hook */
  const noteBrokenHook = (hook) => {
    /** @type {Runnable[]} */
    const tests = [];
    hook.parent?.eachTest?.((test) => {
      if (test === hook.ctx?.currentTest || !(test.state || test.pending)) tests.push(test);
    });
    for (const test of tests) note(test, "failed");
    if (tests.length === 0) recording.addLoadError(hook.file ?? hook.parent?.file ?? ".");
  };
  runner.on("pass", (/** @type {Runnable} */ test) => note(test, "passed"));
  runner.on("pending", (/** @type {Runnable} */ test) => note(test, "skipped"));
  runner.on("fail", (/** @type {Runnable} */ failed) => {
    if (failed.type === "test") note(failed, "failed");
    else noteBrokenHook(failed);
  });
  runner.prependListener("end", () => {
    for (const { test, status } of results.values()) {
      recording.addTest(test.file, test.titlePath(), status);
    }
    recording.end();
  });
}

/** @param {Mocha} prototype */
function patch(prototype) {
  const { run, loadFilesAsync } = prototype;
  /** @type {Recording | undefined} */
  let recording;
  const begin = () => {
    if (!recording) recording = Recording.begin("mocha");
  };
  if (loadFilesAsync) {
    prototype.loadFilesAsync = function (...values) {
      prototype.loadFilesAsync = loadFilesAsync;
      begin();
      let loading = ".";
      this.suite.on("pre-require", (_, /** @type {string} */ file) => (loading = file));
      const loaded = loadFilesAsync.apply(this, values);
      loaded.catch(() => {
        recording?.addLoadError(loading);
        recording?.end();
      });
      return loaded;
    };
  }
  prototype.run = function (...values) {
    // Only the first run is the check's. Any other is made by a test.
    prototype.run = run;
    begin();
    const runner = run.apply(this, values);
    if (recording) listen(runner, recording);
    return runner;
  };
}

function watch() {
  const stop = interceptRequire((request, loaded) => {
    if (/mocha(\.c?js)?$/.test(request) && typeof loaded === "function" && "Runner" in loaded) {
      stop();
      patch(/** @type {{ prototype: Mocha }} */ (loaded).prototype);
    }
    return loaded;
  });
}

module.exports = { watch };

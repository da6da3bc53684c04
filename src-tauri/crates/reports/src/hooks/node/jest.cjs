// Records Jest, by listening to the functions that start a run and add up its results.
"use strict";

const { Recording, interceptRequire } = require("./recording.cjs");

/**
 * @typedef {{ ancestorTitles: string[], title: string, status: string, failing?: boolean }} Test
 * @typedef {object} FileResult
 * @property {string} testFilePath
 * @property {Test[]} testResults
 * @property {unknown} [testExecError]
 * @property {{ name?: string }} [displayName]
 * @typedef {(...values: unknown[]) => unknown} AnyFunction
 */

/** @type {Recording | undefined} */
let recording;
let hasScheduledTests = false;
let stopsAtFailure = false;

/** @param {FileResult} result */
function addFile({ testFilePath, testResults, testExecError, displayName }) {
  const project = displayName?.name ? [displayName.name] : [];
  for (const test of testResults) {
    const hasPassed = test.status === "passed" && !test.failing;
    const hasFailed = test.status === "failed" || (hasPassed && Boolean(testExecError));
    const status = hasFailed ? "failed" : hasPassed ? "passed" : "skipped";
    recording?.addTest(testFilePath, [...project, ...test.ancestorTitles, test.title], status);
  }
  if (testExecError) recording?.addLoadError(testFilePath);
}

/**
 * The wrappers of each package's functions.
 * @type {Record<string, Record<string, (original: AnyFunction) => AnyFunction>>}
 */
const WRAPPERS = {
  "@jest/core": {
    runCLI:
      (runCLI) =>
      async (...values) => {
        recording = Recording.begin("jest");
        const outcome = await runCLI(...values);
        if (recording?.records.length) recording.end();
        else recording?.discard();
        return outcome;
      },
  },
  "jest-config": {
    readConfigs:
      (readConfigs) =>
      (...values) => {
        const configs = /** @type {{ globalConfig?: { bail?: number } }} */ (
          readConfigs(...values)
        );
        Promise.resolve(configs).then(
          ({ globalConfig }) => (stopsAtFailure = Boolean(globalConfig?.bail)),
          () => {},
        );
        return configs;
      },
  },
  "@jest/test-result": {
    makeEmptyAggregatedTestResult: (makeEmpty) => () => {
      hasScheduledTests = true;
      return makeEmpty();
    },
    addResult: (addResult) => (totals, result) => {
      addFile(/** @type {FileResult} */ (result));
      return addResult(totals, result);
    },
  },
};

/** Other packages get the originals. @param {string} file */
const isFromJest = (file) => /[\\/](jest-cli|@jest[\\/]core)[\\/]build[\\/]/.test(file);

function watch() {
  interceptRequire((request, loaded, parent) => {
    const wrappers = Object.entries(WRAPPERS).find(([name]) => name === request)?.[1];
    if (!wrappers || !isFromJest(parent)) return loaded;
    // The exports cannot be replaced, so they are copied.
    const originals = /** @type {Record<string, AnyFunction>} */ (loaded);
    const descriptors = Object.getOwnPropertyDescriptors(originals);
    for (const [name, wrap] of Object.entries(wrappers)) {
      const original = originals[name];
      if (original) descriptors[name] = { value: wrap(original), enumerable: true };
    }
    return Object.defineProperties({}, descriptors);
  });
  // Jest exits by itself when it finds no tests, and with `bail` after a failure.
  process.on("exit", (code) => {
    if (!hasScheduledTests) recording?.discard();
    else if (stopsAtFailure && code !== 0 && recording?.hasFailures) recording.end();
  });
}

module.exports = { watch };

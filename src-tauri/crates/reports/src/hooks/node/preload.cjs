// Has the test runners in Node record their results for Perigee. Every Node in a check loads this
// file, so its syntax is old, and it does next to nothing in a process that is no runner.
"use strict";

const STARTS_JEST =
  /\/node_modules\/(jest|jest-cli|react-scripts|react-app-rewired|@craco\/craco)\/(bin|scripts|dist)\//;
const STARTS_MOCHA = /\/node_modules\/mocha\/(bin|lib\/cli)\//;
const STARTS_VITEST = /\/node_modules\/vitest\/vitest\.mjs$/;
const IMPORTS_TEST = /(from|require\()\s*["']node:test["']/;
const IMPORTS_RUN = /\brun\b[^;\n]*["']node:test["']/;
const MAX_SCRIPT_BYTES = 1 << 20;

/** @param {string} script */
function isNodeTestFile(script) {
  const fs = require("fs");
  if (script.includes("/node_modules/")) return false;
  const status = fs.statSync(script);
  if (!status.isFile() || status.size > MAX_SCRIPT_BYTES) return false;
  const source = fs.readFileSync(script, "utf8");
  return IMPORTS_TEST.test(source) && !IMPORTS_RUN.test(source);
}

function watchRunner() {
  if (process.execArgv.includes("--test")) {
    const runsFilesItself = /test-isolation[= ]none/.test(process.execArgv.join(" "));
    if (runsFilesItself) require("./node-test.cjs").watch("runner");
    if (runsFilesItself || !process.env.NODE_TEST_CONTEXT) return;
  }
  if (process.env.NODE_TEST_CONTEXT) return require("./node-test.cjs").watch("child");
  if (!process.argv[1]) return;
  const script = require.resolve(process.argv[1]).replace(/\\/g, "/");
  if (STARTS_JEST.test(script)) {
    require("./jest.cjs").watch();
  } else if (STARTS_MOCHA.test(script)) {
    require("./mocha.cjs").watch();
  } else if (STARTS_VITEST.test(script)) {
    require("./vitest.cjs").watch(require("path").dirname(script));
  } else if (isNodeTestFile(script)) {
    require("./node-test.cjs").watch("script");
  }
}

if (process.env.PERIGEE_TEST_RECORDS && parseInt(process.versions.node) >= 14) {
  try {
    if (require("worker_threads").isMainThread) watchRunner();
  } catch (error) {
    // The runner works as it is, and Perigee knows less.
    void error;
  }
}

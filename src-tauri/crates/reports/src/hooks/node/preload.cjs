// Has the test runners in Node record their results for Perigee. Every Node in a check loads this
// file, so it does next to nothing in one that is no runner.
"use strict";

if (process.env.PERIGEE_TEST_RECORDS && parseInt(process.versions.node) >= 14) {
  try {
    if (require("worker_threads").isMainThread) {
      require("./node-test.cjs").watch();
    }
  } catch (error) {
    // The runner works as it is, and Perigee knows less.
    void error;
  }
}

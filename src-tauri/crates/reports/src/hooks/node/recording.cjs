// Writes one run's results in the form that records.rs reads.
"use strict";

// Taken now, since tests may replace them.
const { openSync, writeSync, closeSync } = require("fs");
const { stringify } = JSON;
const { join } = require("path");

const MAX_TITLE = 4096;

/** @typedef {"passed" | "failed" | "skipped"} Status */

/** Shortens text, and replaces halves of surrogate pairs. @param {string} text */
const clean = (text) => Buffer.from(String(text).slice(0, MAX_TITLE)).toString();

/** One run. While it lasts, runners that its tests start find no folder to record in. */
class Recording {
  /** @param {string} runner @param {string} folder */
  constructor(runner, folder) {
    this.folder = folder;
    /** @type {unknown[]} */
    this.records = [];
    /** @type {string | undefined} */
    this.file = undefined;
    this.hasFailures = false;
    this.hasEnded = false;
    const name = `${String(Date.now() * 1000).padStart(17, "0")}-${process.pid}`;
    this.descriptor = openSync(join(folder, name), "wx");
    const underCargo = "CARGO_MANIFEST_DIR" in process.env;
    const begin = { runner, directory: process.cwd(), under_cargo: underCargo };
    writeSync(this.descriptor, `${stringify({ begin })}\n`);
    delete process.env.PERIGEE_TEST_RECORDS;
  }

  /** Begins a recording, unless this runner was started by a test. @param {string} runner */
  static begin(runner) {
    const folder = process.env.PERIGEE_TEST_RECORDS;
    try {
      return folder ? new Recording(runner, folder) : undefined;
    } catch {
      return undefined;
    }
  }

  /**
   * @param {string | undefined} file
   * @param {string[]} titles Those of the suites, and then the test's own.
   * @param {Status} status
   */
  addTest(file, titles, status) {
    if (file !== this.file) {
      this.file = file;
      this.records.push({ file: file ?? null });
    }
    this.hasFailures = this.hasFailures || status === "failed";
    const name = titles[titles.length - 1] ?? "";
    this.records.push({ test: [status, clean(titles.join(" > ")), clean(name)] });
  }

  /** @param {string} name */
  addLoadError(name) {
    this.hasFailures = true;
    this.records.push({ load_error: clean(name) });
  }

  /** Marks the run as whole. */
  end() {
    if (this.hasEnded) return;
    this.hasEnded = true;
    process.env.PERIGEE_TEST_RECORDS = this.folder;
    try {
      const lines = [...this.records, "end"].map((record) => `${stringify(record)}\n`);
      writeSync(this.descriptor, lines.join(""));
      closeSync(this.descriptor);
    } catch {
      // Perigee finds the record cut off, and says so.
    }
  }
}

module.exports = { Recording };

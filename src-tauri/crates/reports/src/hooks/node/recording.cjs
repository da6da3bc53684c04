// Writes one run's results in the form that records.rs reads.
"use strict";

// Taken now, since tests may replace them.
const { openSync, writeSync, closeSync, unlinkSync } = require("fs");
const { stringify } = JSON;
const path = require("path");

const MAX_TITLE = 4096;
const OUR_OPTION = / ?--require ("[^"]*perigee-tests-[^"]*"|\S*perigee-tests-\S*)/;

/** @typedef {"passed" | "failed" | "skipped"} Status */

/** Shortens text, and replaces halves of surrogate pairs. @param {string} text */
const clean = (text) => Buffer.from(String(text).slice(0, MAX_TITLE)).toString();

/** One run. While it lasts, its tests and the runners that they start see no hook. */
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
    this.path = path.join(folder, name);
    this.descriptor = openSync(this.path, "wx");
    const cargoPackage = process.env.CARGO_MANIFEST_DIR ?? null;
    const begin = { runner, directory: process.cwd(), cargo_package: cargoPackage };
    writeSync(this.descriptor, `${stringify({ begin })}\n`);
    delete process.env.PERIGEE_TEST_RECORDS;
    this.nodeOptions = process.env.NODE_OPTIONS ?? "";
    process.env.NODE_OPTIONS = this.nodeOptions.replace(OUR_OPTION, "");
    if (!process.env.NODE_OPTIONS) delete process.env.NODE_OPTIONS;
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
    process.env.NODE_OPTIONS = this.nodeOptions;
    try {
      const lines = [...this.records, "end"].map((record) => `${stringify(record)}\n`);
      writeSync(this.descriptor, lines.join(""));
      closeSync(this.descriptor);
    } catch {
      // Perigee finds the record cut off, and says so.
    }
  }

  /** Leaves no record, for a runner that never came to its tests. */
  discard() {
    if (this.hasEnded) return;
    this.end();
    try {
      unlinkSync(this.path);
    } catch {
      // Perigee finds a run without tests.
    }
  }
}

/**
 * Lets `replace` choose what each `require` gives, and returns a function that ends this.
 * @param {(request: string, loaded: unknown, parent: string) => unknown} replace
 */
function interceptRequire(replace) {
  /** @typedef {(request: string, parent?: { filename?: string }, ...rest: unknown[]) => unknown} Load */
  const loader = /** @type {{ _load: Load }} */ (/** @type {unknown} */ (require("module")));
  const load = loader._load;
  /** @type {Load} */
  const interceptedLoad = (request, parent, ...rest) =>
    replace(request, load.call(loader, request, parent, ...rest), parent?.filename ?? "");
  loader._load = interceptedLoad;
  return () => {
    if (loader._load === interceptedLoad) loader._load = load;
  };
}

module.exports = { Recording, interceptRequire };

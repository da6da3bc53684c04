// Perigee's entry script. It loads the extension unchanged, and reports to the recorder the calls
// that carry the token of this window's language server. It only ever looks on: if any part of it
// fails, the extension runs untraced.
"use strict";

const path = require("node:path");

/** Past this many unsent bytes, calls go unreported. */
const MAX_BACKLOG = 16 << 20;

/**
 * @typedef {Record<string, unknown>} Fields
 * @typedef {(...args: unknown[]) => unknown} Method
 * @typedef {(event: Fields) => void} Report
 */

/**
 * Each recorder, with the header by which calls to its server are known.
 * @type {Map<import("node:net").Socket, { header: string, token: string }>}
 */
const recorders = new Map();
/** The editor's own wrappers pass one request through several modules. */
const followed = new WeakSet();
let calls = 0;

/** @param {() => void} work */
function quietly(work) {
  try {
    work();
  } catch {
    // Tracing is never worth an error in the extension.
  }
}

/**
 * Tells `look` of each call of a method, once it has returned.
 * @param {object} owner
 * @param {string} name
 * @param {(args: unknown[], result: unknown) => void} look
 */
function after(owner, name, look) {
  const methods = /** @type {Record<string, Method>} */ (owner);
  const method = methods[name];
  if (!method) return;
  // A proxy keeps the method's properties, such as the one that `util.promisify` reads.
  methods[name] = new Proxy(method, {
    apply(target, self, /** @type {unknown[]} */ args) {
      const result = target.apply(self, args);
      quietly(() => look(args, result));
      return result;
    },
  });
}

/**
 * Tells `look` of each call of a method, before it runs.
 * @param {object} owner
 * @param {string} name
 * @param {(args: unknown[]) => void} look
 */
function before(owner, name, look) {
  const methods = /** @type {Record<string, Method>} */ (owner);
  const method = methods[name];
  if (!method) return;
  methods[name] = function (...args) {
    quietly(() => look(args));
    return method.apply(this, args);
  };
}

/**
 * Begins the report of a call, if it goes to a server that is being recorded.
 * @param {object} request
 * @param {unknown} method
 * @param {unknown} endpoint
 * @param {Fields} headers
 * @returns {Report | undefined}
 */
function open(request, method, endpoint, headers) {
  const named = Object.entries(headers).map(([name, value]) => ({
    name: name.toLowerCase(),
    value,
  }));
  const [socket] =
    [...recorders].find(([, { header, token }]) =>
      named.some(({ name, value }) => name === header && value === token),
    ) ?? [];
  if (!socket || followed.has(request)) return undefined;
  followed.add(request);

  const id = ++calls;
  let over = false;
  /** @type {Report} */
  const report = (event) => {
    if (over) return;
    const told = socket.writableLength > MAX_BACKLOG ? { kind: "lost" } : event;
    over = told.kind === "lost" || told.kind === "end";
    // A recorder that has stopped reading must not fill the editor's memory, even slowly.
    if (socket.writableLength > 2 * MAX_BACKLOG) socket.destroy();
    else socket.write(`${JSON.stringify({ id, ...told })}\n`);
  };
  report({ kind: "open", method, endpoint, headers });
  before(request, "write", (args) => reportBytes(report, "sent", args));
  before(request, "end", (args) => {
    reportBytes(report, "sent", args);
    report({ kind: "whole" });
  });
  // Node has ended a request that has no body by now.
  if (/** @type {Fields} */ (request).writableEnded) report({ kind: "whole" });
  return report;
}

/**
 * @param {Report} report
 * @param {"sent" | "received"} kind
 * @param {unknown[]} args Those of `write`, `end` or `push`.
 */
function reportBytes(report, kind, [chunk, encoding]) {
  const known = typeof encoding === "string" && Buffer.isEncoding(encoding) ? encoding : "utf8";
  const bytes = typeof chunk === "string" ? Buffer.from(chunk, known) : chunk;
  if (!(bytes instanceof Uint8Array)) return;
  for (let at = 0; at < bytes.length; at += 1 << 16) {
    report({ kind, bytes: Buffer.from(bytes.subarray(at, at + (1 << 16))).toString("base64") });
  }
}

/**
 * Listeners of our own would change how a stream flows and fails, so `push` and `emit` are watched.
 * @param {Report} report
 * @param {object} body
 */
function followBody(report, body) {
  before(body, "push", (args) => {
    reportBytes(report, "received", args);
    if (args[0] === null) report({ kind: "end" });
  });
}

/**
 * @param {Report} report
 * @param {object} request
 * @param {(response: unknown) => void} answered
 */
function followEvents(report, request, answered) {
  before(request, "emit", ([event, value]) => {
    if (event === "response") answered(value);
    if (event === "error") report({ kind: "end", error: String(value) });
    if (event === "close") report({ kind: "end", cancelled: true });
  });
}

/** @param {import("node:http").ClientRequest} request */
function followHttp1(request) {
  const report = open(request, request.method, request.path, request.getHeaders());
  if (!report) return;
  followEvents(report, request, (value) => {
    const response = /** @type {import("node:http").IncomingMessage} */ (value);
    report({ kind: "answer", status: response.statusCode, headers: response.headers });
    followBody(report, response);
  });
}

/** @param {import("node:http2").ClientHttp2Stream} stream */
function followHttp2(stream) {
  const headers = stream.sentHeaders;
  const report = open(stream, headers[":method"], headers[":path"], headers);
  if (!report) return;
  // Node announces the response a tick after its first bytes may have come.
  /** @type {Fields[] | undefined} */
  let early = [];
  followBody((event) => (early ? early.push(event) : report(event)), stream);
  followEvents(report, stream, (value) => {
    const headers = /** @type {Fields} */ (value);
    report({ kind: "answer", status: headers[":status"], headers });
    early?.forEach(report);
    early = undefined;
  });
}

/** An address that only this user can write to. A socket's path may have about 100 bytes. */
function privateAddress() {
  if (process.platform === "win32") {
    return `\\\\.\\pipe\\perigee-${require("node:crypto").randomUUID()}`;
  }
  const fs = require("node:fs");
  const usual = require("node:os").tmpdir();
  const folder = fs.mkdtempSync(
    path.join(Buffer.byteLength(usual) < 70 ? usual : "/tmp", "perigee-"),
  );
  process.once("exit", () => quietly(() => fs.rmSync(folder, { recursive: true })));
  return path.join(folder, "calls");
}

/** @param {import("node:net").Socket} socket */
function welcome(socket) {
  socket.unref().on("error", () => {});
  socket.on("close", () => recorders.delete(socket));
  let greeting = "";
  socket.setEncoding("utf8").on("data", (/** @type {string} */ text) => {
    greeting = (greeting + text).slice(0, 4096);
    const [, header, token] = /^(\S+) (.+)\n/.exec(greeting) ?? [];
    if (header && token) recorders.set(socket, { header, token });
  });
}

quietly(() => {
  const address = privateAddress();
  const server = require("node:net").createServer(welcome);
  server.on("error", () => {});
  server.listen(address).unref();
  process.env.PERIGEE_SHIM_CALLS = address;

  // The editor may give an extension copies of these, and other ones under each name.
  for (const name of ["http", "https", "node:http", "node:https"]) {
    /** @type {unknown} */
    const client = require(name);
    for (const method of ["request", "get"]) {
      after(/** @type {object} */ (client), method, (_, request) =>
        followHttp1(/** @type {import("node:http").ClientRequest} */ (request)),
      );
    }
  }
  after(require("node:http2"), "connect", (_, session) =>
    after(/** @type {object} */ (session), "request", (_, stream) =>
      followHttp2(/** @type {import("node:http2").ClientHttp2Stream} */ (stream)),
    ),
  );
});

module.exports = /** @type {unknown} */ (require(path.join(__dirname, "ORIGINAL_MAIN")));

// What the stand-in extension and its server share: their settings, and just enough protobuf.
"use strict";

const fs = require("node:fs");
const path = require("node:path");

/**
 * @typedef {"csrf" | "extensionCsrf" | "oauth" | "refreshed" | "stored" | "late" | "unnamed"} Secret
 * @typedef {object} Settings
 * @property {string} version
 * @property {string} server The server's file name.
 * @property {string} upstream
 * @property {string} reports
 * @property {string} certificate
 * @property {string} key
 * @property {Record<Secret, string>} secrets
 */

/** @type {unknown} */
const parsed = JSON.parse(fs.readFileSync(path.join(__dirname, "stand-in.json"), "utf8"));
const settings = /** @type {Settings} */ (parsed);

/** @param {number} number */
function varint(number) {
  const bytes = [];
  for (; number > 127; number >>>= 7) bytes.push((number & 127) | 128);
  return Buffer.from([...bytes, number]);
}

/** @param {Record<number, number | string | Buffer>} fields */
function encode(fields) {
  return Buffer.concat(
    Object.entries(fields).flatMap(([number, value]) => {
      const tag = Number(number) << 3;
      if (typeof value === "number") return [varint(tag), varint(value)];
      const bytes = Buffer.from(value);
      return [varint(tag | 2), varint(bytes.length), bytes];
    }),
  );
}

/** @param {Buffer} bytes */
function decode(bytes) {
  /** @type {Record<number, number | string>} */
  const fields = {};
  let at = 0;
  const next = () => {
    for (let number = 0, shift = 0; ; shift += 7) {
      const byte = bytes.readUInt8(at++);
      number |= (byte & 127) << shift;
      if (byte < 128) return number;
    }
  };
  while (at < bytes.length) {
    const [tag, value] = [next(), next()];
    fields[tag >> 3] = tag & 7 ? bytes.toString("utf8", at, (at += value)) : value;
  }
  return fields;
}

/**
 * One message of a Connect stream.
 * @param {Buffer} message
 */
function envelope(message, flags = 0) {
  const head = Buffer.from([flags, 0, 0, 0, 0]);
  head.writeUInt32BE(message.length, 1);
  return Buffer.concat([head, message]);
}

/**
 * One message of the Language Server Protocol.
 * @param {object} message
 */
function lsp(message) {
  const json = JSON.stringify({ jsonrpc: "2.0", ...message });
  return `Content-Length: ${Buffer.byteLength(json)}\r\n\r\n${json}`;
}

/**
 * Writes in two pieces that arrive apart. The cut is `back` bytes from the end.
 * @param {{ write(bytes: Buffer): unknown }} stream
 * @param {string | Buffer} whole
 * @param {number} back
 */
async function writeCut(stream, whole, back) {
  const bytes = Buffer.from(whole);
  stream.write(bytes.subarray(0, -back));
  await new Promise((resolve) => setTimeout(resolve, 20));
  stream.write(bytes.subarray(-back));
}

/**
 * Reads a stream until it ends or has given `text`, and leaves it open.
 * @param {import("node:stream").Readable} stream
 * @param {string} [text]
 * @returns {Promise<Buffer>}
 */
function read(stream, text) {
  return new Promise((resolve, reject) => {
    let all = Buffer.alloc(0);
    stream.on("data", (/** @type {Buffer} */ chunk) => {
      all = Buffer.concat([all, chunk]);
      if (text && all.includes(text)) resolve(all);
    });
    stream.on("end", () => resolve(all)).on("error", reject);
  });
}

/**
 * Listens on a free port of loopback.
 * @param {import("node:net").Server} server
 * @returns {Promise<number>}
 */
function listen(server) {
  return new Promise((resolve) =>
    server.listen(0, "127.0.0.1", () =>
      resolve(/** @type {import("node:net").AddressInfo} */ (server.address()).port),
    ),
  );
}

/**
 * @param {string} url
 * @param {Record<string, string>} headers
 * @param {string | Buffer} body
 * @returns {Promise<import("node:http").IncomingMessage>}
 */
function post(url, headers, body) {
  const { hostname, protocol } = new URL(url);
  if (hostname !== "127.0.0.1") throw new Error(`${url} is not a server of this test`);
  const client = protocol === "https:" ? require("node:https") : require("node:http");
  return new Promise((resolve, reject) => {
    const options = { method: "POST", headers, ca: settings.certificate, agent: false };
    const request = client.request(url, options, (response) =>
      response.statusCode === 200
        ? resolve(response)
        : reject(new Error(`${url} answered ${response.statusCode}`)),
    );
    request.on("error", reject).write(body);
    request.end();
  });
}

module.exports = { settings, encode, decode, envelope, lsp, writeCut, read, listen, post };

// A stand-in for the language server. It talks once on every channel that its flags open, lets
// secrets slip wherever it can, and stays until its parent's pipe closes or it is signalled.
"use strict";

const http = require("node:http");
const http2 = require("node:http2");
const net = require("node:net");
const zlib = require("node:zlib");
const common = require("./common.cjs");

const { settings, encode, decode, envelope, lsp, writeCut, read, listen, post } = common;
const { secrets } = settings;

/** @param {string} name */
function flag(name) {
  const words = process.argv.slice(2);
  const joined = words.find((word) => word.startsWith(`--${name}=`));
  const at = words.indexOf(`--${name}`);
  return joined?.slice(name.length + 3) ?? (at < 0 ? undefined : words[at + 1]);
}

/** @param {string} text */
function log(text) {
  const time = new Date().toISOString().slice(11, 23);
  process.stderr.write(`I0101 ${time}000 ${process.pid} server.go:42] ${text}\n`);
}

const csrf = flag("csrf_token") ?? secrets.csrf;

/**
 * @param {string} method
 * @param {Buffer} message
 * @param {string} [until] For a stream: the text after which it is left open.
 */
async function callExtension(method, message, until) {
  const service = "exa.extension_server_pb.ExtensionServerService";
  const url = `http://127.0.0.1:${flag("extension_server_port")}/${service}/${method}`;
  const headers = {
    "content-type": until ? "application/connect+proto" : "application/proto",
    "x-codeium-csrf-token": flag("extension_server_csrf_token") ?? "",
  };
  return read(await post(url, headers, until ? envelope(message) : message), until);
}

/** @param {string} oauth */
async function workWithExtension(oauth) {
  const [base64, hex] = [
    Buffer.from(`:${oauth}`).toString("base64"),
    Buffer.from(oauth).toString("hex"),
  ];
  const json = JSON.stringify({ refresh_token: secrets.refreshed });
  const binary = Buffer.concat([Buffer.from([255, 254]), Buffer.from(secrets.stored)]);
  await callExtension("GetSecretValue", encode({ 1: "account" }));
  await callExtension("SubscribeToUnifiedStateSyncTopic", encode({ 1: "oauth" }), "synced");
  await callExtension("ExecuteCommand", encode({ 1: "make test" }), "still running");
  await callExtension("LogEvent", encode({ 1: `${base64} ${hex} ${json}`, 2: binary, 9: "new" }));
  await callExtension(
    "Novelty",
    encode({ 1: "plain words", 2: encode({ 1: 7, 2: secrets.unnamed }) }),
  );
}

/** @param {string} oauth */
async function workWithGoogle(oauth) {
  const headers = { authorization: `Bearer ${oauth}`, "content-type": "application/json" };
  const cloud = process.env.CLOUD_CODE_URL ?? flag("cloud_code_endpoint");
  if (cloud) {
    const contents = [{ role: "user", parts: [{ text: `Hello from ${process.pid}` }] }];
    const call = { model: "gemini-3-flash", requestType: "agent", request: { contents } };
    await read(await post(`${cloud}/v1internal:loadCodeAssist`, headers, "{}"));
    const url = `${cloud}/v1internal:streamGenerateContent?alt=sse`;
    await read(await post(url, headers, JSON.stringify(call)));
  }
  for (const [name, method] of Object.entries({
    inference_api_server_url: "exa.api_server_pb.ApiServerService/GetStreamingCompletions",
    api_server_url: "exa.api_server_pb.ApiServerService/GetStatus",
    analytics_server_url: "exa.analytics_pb.AnalyticsService/RecordCompletions",
  })) {
    const body = encode({ 1: encode({ 1: "antigravity", 3: oauth }) });
    const url = flag(name);
    if (url)
      await read(await post(`${url}/${method}`, { "content-type": "application/proto" }, body));
  }
}

/** @param {string} oauth */
async function slipInLogs(oauth) {
  for (let step = 0; step < 200; step++) log(`Polling for changes, round ${step}`);
  await writeCut(process.stderr, `Signed in with ${oauth}\n`, 18);
  process.stdout.write("Ready to serve\n");
}

/** @param {string} oauth */
async function joinParent(oauth) {
  const path = flag("parent_pipe_path");
  if (!path) return;
  const pipe = net.connect(path).on("close", () => process.exit(0));
  await writeCut(pipe, `hello, parent ${oauth}\n`, 18);
  await read(pipe, "hello, child\n");
}

async function main() {
  const metadata = decode(await read(process.stdin));
  const oauth = String(metadata[3] ?? secrets.oauth);
  log(`Will announce ${secrets.late}`);

  /** @type {(value?: unknown) => void} */
  let finish = () => {};
  const finished = new Promise((resolve) => (finish = resolve));

  /**
   * @param {http.IncomingMessage | http2.Http2ServerRequest} request
   * @param {Pick<http.ServerResponse, "statusCode"> & NodeJS.WritableStream & { setHeader(name: string, value: string): unknown }} response
   */
  async function serve(request, response) {
    await read(request);
    const method = request.url?.split("/").pop();
    response.setHeader("content-type", request.headers["content-type"] ?? "text/plain");
    if (request.headers["x-codeium-csrf-token"] !== csrf) {
      response.statusCode = 403;
      response.end("Invalid CSRF token");
    } else if (request.headers["content-type"] === "application/json") {
      const model = { label: "Gemini 3 Flash", quotaInfo: { remainingFraction: 0.25 } };
      const cascadeModelConfigData = { clientModelConfigs: [model] };
      response.end(
        JSON.stringify({ userStatus: { name: `Server ${process.pid}`, cascadeModelConfigData } }),
      );
    } else if (method === "StreamAgentStateUpdates") {
      response.write(envelope(encode({ 1: "first update" })));
    } else if (method === "GetStatus") {
      await finished;
      response.setHeader("content-encoding", "gzip");
      response.end(zlib.gzipSync(encode({ 1: settings.version })));
    } else {
      response.end();
    }
  }
  const tls = { cert: settings.certificate, key: settings.key, allowHTTP1: true };
  const httpsPort = await listen(http2.createSecureServer(tls, (...call) => void serve(...call)));
  const httpPort = await listen(http.createServer((...call) => void serve(...call)));
  const lspPort = await listen(
    net.createServer((socket) => {
      const answer = lsp({ id: 1, result: { serverInfo: { name: `é ${oauth}` } } });
      read(socket, "initialize").then(() => writeCut(socket, answer, 20), log);
    }),
  );

  await joinParent(oauth);
  if (flag("extension_server_port")) {
    const started = {
      1: httpsPort,
      2: lspPort,
      4: secrets.late,
      5: httpPort,
      99: "from the future",
    };
    await callExtension("LanguageServerStarted", encode(started));
    await workWithExtension(oauth);
  }
  await workWithGoogle(oauth);
  await slipInLogs(oauth);
  finish();
}

main().catch((/** @type {unknown} */ error) => {
  log(String(error));
  process.exit(70);
});

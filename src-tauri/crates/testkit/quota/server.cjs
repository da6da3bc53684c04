// A language server that tells the quota. Its folder holds its set-up and its answers, and gets a
// line for each call.

const fs = require("node:fs");
const http = require("node:http");
const https = require("node:https");
const net = require("node:net");
const path = require("node:path");

/** @param {string} name */
const file = (name) => path.join(process.env.STAND_IN ?? "", name);
/** @param {string} name */
const read = (name) => (fs.existsSync(file(name)) ? fs.readFileSync(file(name), "utf8") : "");

const isHub = process.argv.includes("--hub");
const hubPort = process.argv.find((word) => word.startsWith("--hub-port="))?.split("=")[1];

/** @param {string} door @returns {http.RequestListener} */
const serve = (door) => (request, response) => {
  const method = request.url?.split("/exa.language_server_pb.LanguageServerService/")[1] ?? "";
  const token = String(request.headers["x-codeium-csrf-token"] ?? "");
  fs.appendFileSync(file("calls"), `${door} ${method} ${token}\n`);
  /** @param {number} status @param {string} body */
  const answer = (status, body) =>
    request.resume().on("end", () => response.writeHead(status).end(body));

  if (request.url === "/healthz") return answer(200, '{"instanceId":"stand-in","status":"ok"}');
  const isConnect =
    request.method === "POST" &&
    request.headers["content-type"] === "application/json" &&
    request.headers["connect-protocol-version"] === "1";
  if (!isConnect) return answer(415, "");
  if (token !== read("token")) {
    return token && !isHub
      ? answer(403, "Invalid CSRF token")
      : answer(401, '{"code":"unauthenticated","message":"missing CSRF token"}');
  }
  const scripted = read(`${method}.answer`) || "404 page not found";
  return answer(Number(scripted.slice(0, 3)), scripted.slice(4));
};

/** @type {Record<string, () => net.Server>} */
const doors = {
  Silent: () => net.createServer((socket) => socket.on("error", () => {}).resume()),
  Plain: () => http.createServer(serve("Plain")),
  Tls: () => https.createServer({ cert: read("certificate"), key: read("key") }, serve("Tls")),
};

const servers = read("doors")
  .split(" ")
  .flatMap((door) => doors[door]?.() ?? []);
const listening = servers.map(
  (server) =>
    new Promise((done) => {
      server.listen(Number(hubPort ?? 0), "127.0.0.1", () => {
        done(/** @type {net.AddressInfo} */ (server.address()).port);
      });
    }),
);
void Promise.all(listening).then((ports) => {
  fs.writeFileSync(file("ports"), ports.join("\n"));
  fs.writeFileSync(file("ready"), "");
});
process.stdin.on("end", () => process.exit()).resume();

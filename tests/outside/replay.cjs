// Plays the captures of `agy acp` in the folder that it is given. What comes after the prompt's
// reply comes a second late, with a file `late`. It notes what it is sent in ~/sent.jsonl.

const fs = require("node:fs");
const readline = require("node:readline");
const { setTimeout: sleep } = require("node:timers/promises");

/**
 * @typedef {{ configId: string, value: string }} Change
 * @typedef {{ id?: unknown, method?: string, params?: Change, result?: unknown }} Message
 * @typedef {{ sessionId: string, configOptions: { id: string, currentValue: string }[] }} Session
 */

/** @type {(text: string) => Message} */
const parseMessage = JSON.parse;
/** @type {(text: string) => { dir: string, msg: Message }} */
const parseFrame = JSON.parse;
/** @type {(text: string) => Session} */
const parseSession = JSON.parse;

const [samples, argument] = process.argv.slice(2);
/** @param {string} name */
const sample = (name) => fs.readFileSync(`${samples}/${name}`, "utf8");
const opened = parseSession(sample("acp-1.5.12-session-new.json"));
/** @param {Message} message */
const send = (message) => console.log(JSON.stringify({ jsonrpc: "2.0", ...message }));
let answered = () => {};

/** @param {unknown} id */
async function turn(id) {
  const capture = sample("acp-1.5.14-permission-and-late-work.ndjson");
  const frames = capture
    .replaceAll("SESSION", opened.sessionId)
    .trim()
    .split("\n")
    .map((line) => parseFrame(line));
  for (const { dir, msg } of frames.slice(1)) {
    if (dir === "out") {
      await new Promise((resolve) => (answered = () => resolve(null)));
    } else if (msg.result) {
      send({ ...msg, id });
      await sleep(1000);
      fs.writeFileSync("late", "");
    } else {
      send(msg);
    }
  }
}

/** @param {string} line */
function take(line) {
  fs.appendFileSync(`${process.env.HOME}/sent.jsonl`, `${line}\n`);
  const { id, method, params } = parseMessage(line);
  if (!method) return answered();
  if (method === "session/prompt") return void turn(id);
  if (method === "initialize")
    return send({ id, result: parseMessage(sample("acp-1.5.12-initialize.json")) });
  if (method === "session/new") return send({ id, result: opened });
  const option = opened.configOptions.find((option) => option.id === params?.configId);
  if (!option || !params) throw new Error(`The captures have no answer to ${line}`);
  option.currentValue = params.value;
  send({ id, result: { configOptions: opened.configOptions } });
}

if (argument === "--version") console.log("1.5.14");
else if (argument === "acp") readline.createInterface({ input: process.stdin }).on("line", take);

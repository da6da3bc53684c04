// Plays a whole trace of `agy acp`, whose file it is given. A silence of more than ten seconds lasts
// five, and the others are left out. It notes what it is sent in ~/sent.jsonl.

const fs = require("node:fs");
const readline = require("node:readline");
const { setTimeout: sleep } = require("node:timers/promises");

/**
 * @typedef {{ agentInfo?: { version: string } }} Result
 * @typedef {{ id?: unknown, method?: string, result?: Result }} Message
 * @typedef {{ t: number, dir: string, msg: Message }} Frame
 */

/** @type {(text: string) => Message} */
const parseMessage = JSON.parse;
/** @type {(text: string) => Frame} */
const parseFrame = JSON.parse;

const [trace, argument] = process.argv.slice(2);
const lines = fs.readFileSync(trace, "utf8").trim().split("\n");
const frames = lines.map((line) => parseFrame(line));
let answered = () => {};

/**
 * Sends what followed the trace's request of this method, up to its result.
 * @param {unknown} id
 * @param {string} method
 */
async function play(id, method) {
  const start = frames.findIndex(({ dir, msg }) => dir === "out" && msg.method === method);
  if (start < 0) throw new Error(`The trace has no answer to ${method}`);
  let time = frames[start].t;
  for (const { t, dir, msg } of frames.slice(start + 1)) {
    if (t - time > 10_000) await sleep(5000);
    time = t;
    if (dir === "out") {
      await new Promise((resolve) => (answered = () => resolve(null)));
    } else if (msg.result) {
      return console.log(JSON.stringify({ ...msg, id }));
    } else {
      console.log(JSON.stringify(msg));
    }
  }
}

/** @param {string} line */
function take(line) {
  fs.appendFileSync(`${process.env.HOME}/sent.jsonl`, `${line}\n`);
  const { id, method } = parseMessage(line);
  if (method) void play(id, method);
  else answered();
}

if (argument === "--version") console.log(frames[1].msg.result?.agentInfo?.version);
else if (argument === "acp") readline.createInterface({ input: process.stdin }).on("line", take);

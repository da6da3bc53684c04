// Plays the captures of `agy acp` in the folder that it is given. What comes after the prompt's
// reply comes a second late. It notes what it is sent in ~/sent.jsonl.

const fs = require("node:fs");
const readline = require("node:readline");
const { setTimeout: sleep } = require("node:timers/promises");

const [samples, argument] = process.argv.slice(2);
const sample = (name) => fs.readFileSync(`${samples}/${name}`, "utf8");
const opened = JSON.parse(sample("acp-1.5.12-session-new.json"));
const send = (message) => console.log(JSON.stringify({ jsonrpc: "2.0", ...message }));
let answered = () => {};

async function turn(id) {
  const capture = sample("acp-1.5.14-permission-and-late-work.ndjson");
  const frames = capture
    .replaceAll("SESSION", opened.sessionId)
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
  for (const { dir, msg } of frames.slice(1)) {
    if (dir === "out") {
      await new Promise((resolve) => (answered = resolve));
    } else if (msg.result) {
      send({ ...msg, id });
      await sleep(1000);
      fs.writeFileSync(`${process.env.HOME}/late`, "");
    } else {
      send(msg);
    }
  }
}

function take(line) {
  fs.appendFileSync(`${process.env.HOME}/sent.jsonl`, `${line}\n`);
  const { id, method, params } = JSON.parse(line);
  if (!method) return answered();
  if (method === "session/prompt") return turn(id);
  if (method === "initialize")
    return send({ id, result: JSON.parse(sample("acp-1.5.12-initialize.json")) });
  if (method === "session/new") return send({ id, result: opened });
  opened.configOptions.find((option) => option.id === params.configId).currentValue = params.value;
  send({ id, result: { configOptions: opened.configOptions } });
}

if (argument === "--version") console.log("1.5.14");
else if (argument === "acp") readline.createInterface({ input: process.stdin }).on("line", take);

// JSON whose numbers stay as they were written. JavaScript would round `1234567890123456789`.

/** A number that JavaScript would print differently. */
export class ExactNumber {
  constructor(readonly digits: string) {}
}

/** Begins a string that stands for a number. It is random, so that no real string can. */
const MARK = `${crypto.getRandomValues(new Uint32Array(3)).join("")}:`;
const MARKED = new RegExp(`"${MARK}([^"]*)"`, "g");
const NUMBER = /^-?(0|[1-9]\d*)(\.\d+)?([eE][+-]?\d+)?$/;

/** Parses JSON, and gives an `ExactNumber` for each number that needs one. */
export function parseExactly(json: string): unknown {
  const marked = markNumbers(json);
  if (marked === json) return JSON.parse(json);
  return JSON.parse(marked, (_, value: unknown) =>
    typeof value === "string" && value.startsWith(MARK)
      ? new ExactNumber(value.slice(MARK.length))
      : value,
  );
}

/** Writes a value that came from `parseExactly` as JSON. */
export function stringifyExactly(value: unknown, indent = 0): string {
  const mark = (_: string, it: unknown) => (it instanceof ExactNumber ? MARK + it.digits : it);
  return JSON.stringify(value, mark, indent).replace(MARKED, "$1");
}

function markNumbers(json: string): string {
  // A number before a colon is left alone, since quotes would make a valid key of it.
  const token = /"|([-\d][-+.\deE]*)(\s*:)?/g;
  let [marked, copied] = ["", 0];
  for (let found = token.exec(json); found; found = token.exec(json)) {
    const [, number, colon] = found;
    if (number === undefined) {
      token.lastIndex = endOfString(json, token.lastIndex);
    } else if (!colon && String(Number(number)) !== number && NUMBER.test(number)) {
      marked += `${json.slice(copied, found.index)}"${MARK}${number}"`;
      copied = token.lastIndex;
    }
  }
  return copied === 0 ? json : marked + json.slice(copied);
}

/** Finds the place after the quote that closes a string. */
function endOfString(json: string, start: number): number {
  for (let quote = json.indexOf('"', start); quote >= 0; quote = json.indexOf('"', quote + 1)) {
    let backslashes = 0;
    while (json[quote - 1 - backslashes] === "\\") backslashes++;
    if (backslashes % 2 === 0) return quote + 1;
  }
  return json.length;
}

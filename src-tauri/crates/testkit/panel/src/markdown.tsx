// The agent's text. No capture has a code fence, so that markup is constructed.

import { Lexer, type MarkedToken, type Token } from "marked";
import type { ComponentChildren } from "preact";

import type { View } from "./state";

const EMBEDDED_STYLE = "/* Alerts in Markdown */\n.markdown-alert { padding: 0 1em; }";

export function Markdown(props: { view: View; text: string; thinking?: boolean }) {
  const { view, text, thinking } = props;
  const base =
    view.generation === "a"
      ? "prose prose-sm max-w-none break-words"
      : "leading-relaxed select-text text-sm flex flex-col";
  return (
    <div
      class={thinking && view.classic ? `${base} opacity-70` : base}
      data-testid={view.era === "late" && !thinking ? "planner-response-text" : undefined}
    >
      <style>{EMBEDDED_STYLE}</style>
      {render(Lexer.lex(text))}
    </div>
  );
}

function render(tokens: Token[]): ComponentChildren {
  return (tokens as MarkedToken[]).map((token) => {
    switch (token.type) {
      case "space":
        return null;
      case "paragraph":
        return <p>{render(token.tokens)}</p>;
      case "heading":
        return <h2>{render(token.tokens)}</h2>;
      case "blockquote":
        return <blockquote>{render(token.tokens)}</blockquote>;
      case "strong":
        return <strong>{render(token.tokens)}</strong>;
      case "em":
        return <em>{render(token.tokens)}</em>;
      case "br":
        return <br />;
      case "codespan":
        return <code class="whitespace-pre-wrap">{token.text}</code>;
      case "code":
        return (
          <pre class="border rounded-lg p-2 whitespace-pre-wrap">
            <code>{token.text}</code>
          </pre>
        );
      case "list": {
        const items = token.items.map((item) => <li>{render(item.tokens)}</li>);
        return token.ordered ? <ol>{items}</ol> : <ul>{items}</ul>;
      }
      case "text":
        return token.tokens ? render(token.tokens) : token.text;
      default:
        return token.raw;
    }
  });
}

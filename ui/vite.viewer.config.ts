// Builds the page with which every trace file begins: viewer.html, with its style and script inside.

import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";

import { svelte } from "@sveltejs/vite-plugin-svelte";
import { defineConfig, type Plugin } from "vite";

function page(style: string, code: string): string {
  // These would end the script, or begin the records, early.
  const script = code.replace(/<(?=!--|\/?script)/gi, "\\x3C");
  const hash = (text: string) => `'sha256-${createHash("sha256").update(text).digest("base64")}'`;
  const parts: Record<string, string> = {
    policy:
      `default-src 'none'; script-src ${hash(script)}; style-src ${hash(style)}; ` +
      "img-src data:; base-uri 'none'; form-action 'none'",
    style: `<style>${style}</style>`,
    script: `<script type="module">${script}</script>`,
  };
  const html = readFileSync("viewer.html", "utf8")
    .replaceAll("\r\n", "\n")
    .replace(/\{(policy|style|script)\}/g, (_, name: string) => parts[name] ?? "");
  return html.replace("{lines}", String(html.split("\n").length - 1));
}

const onePage: Plugin = {
  name: "one-page",
  enforce: "post",
  generateBundle(_, bundle) {
    let [style, code] = ["", ""];
    for (const [name, file] of Object.entries(bundle)) {
      if (file.type === "chunk") code += file.code;
      else style += String(file.source);
      Reflect.deleteProperty(bundle, name);
    }
    this.emitFile({ type: "asset", fileName: "viewer.html", source: page(style, code) });
  },
};

export default defineConfig({
  plugins: [svelte(), onePage],
  build: {
    outDir: process.env.OUT_DIR ?? "dist",
    emptyOutDir: false,
    cssCodeSplit: false,
    modulePreload: false,
    reportCompressedSize: false,
    rolldownOptions: { input: "src/viewer/file/main.ts" },
  },
});

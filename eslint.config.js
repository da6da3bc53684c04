import js from "@eslint/js";
import svelte from "eslint-plugin-svelte";
import { defineConfig, globalIgnores } from "eslint/config";
import ts from "typescript-eslint";

export default defineConfig(
  globalIgnores(["target", "gen", "**/dist"]),
  js.configs.recommended,
  ts.configs.recommendedTypeChecked,
  {
    languageOptions: {
      parserOptions: { projectService: true, extraFileExtensions: [".svelte"] },
    },
    // The type checker knows the globals.
    rules: { "no-undef": "off", eqeqeq: "error" },
  },
  {
    files: ["**/*.svelte", "**/*.svelte.ts"],
    extends: [svelte.configs.recommended],
    languageOptions: { parserOptions: { parser: ts.parser } },
  },
  {
    // These are joined into one function, and share its scope.
    files: ["src-tauri/crates/antigravity/src/panel/page/*"],
    languageOptions: { sourceType: "script" },
  },
  {
    // The editor loads extensions as CommonJS.
    files: ["**/*.cjs"],
    rules: { "@typescript-eslint/no-require-imports": "off" },
  },
  { files: ["**/*.config.{js,ts}"], extends: [ts.configs.disableTypeChecked] },
);

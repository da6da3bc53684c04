// Runs alone in a workbench, and says what it has open. `workspace.rs` has the other end.
// VS Code's preload script gives every desktop window this configuration.

(() => {
  const context = window.vscode?.context;
  if (typeof context?.configuration !== "function") {
    return { kind: document.readyState === "complete" ? "not_exposed" : "loading" };
  }
  const configuration = context.configuration();
  if (!configuration) return { kind: "loading" };

  const uriOf = (/** @type {UriComponents} */ { scheme, authority = "", path }) => {
    const encodedPath = path.split("/").map(encodeURIComponent).join("/");
    return `${scheme}://${encodeURIComponent(authority)}${encodedPath}`;
  };
  const { uri, configPath } = configuration.workspace ?? {};
  if (uri) return { kind: "folder", uri: uriOf(uri) };
  if (configPath) return { kind: "workspace_file", uri: uriOf(configPath) };
  return { kind: "empty" };
})();

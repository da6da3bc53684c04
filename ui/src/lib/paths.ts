// Folders as people read and type them.

export function folderName(path: string): string {
  return path.split(/[\\/]/).findLast(Boolean) ?? path;
}

export function withTilde(path: string, home: string): string {
  const rest = path.slice(home.length);
  return home && path.startsWith(home) && /^([\\/]|$)/.test(rest) ? `~${rest}` : path;
}

/** A sentence in which each path below the home folder begins with a tilde. */
export function withTildes(text: string, home: string): string {
  return home.length > 1 ? text.replaceAll(`${home}/`, "~/") : text;
}

/** Drops the quotes that Explorer's "Copy as path" adds. */
export function typedPath(typed: string): string {
  return typed.trim().replace(/^(["'])(.*)\1$/, "$2");
}

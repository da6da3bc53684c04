// Shortcuts, between key presses, the settings file and what is printed on a keyboard.

const MAC_KEYS: Record<string, string> = {
  cmdorctrl: "⌘",
  super: "⌘",
  cmd: "⌘",
  ctrl: "⌃",
  alt: "⌥",
  shift: "⇧",
};

export function keyCaps(shortcut: string, mac: boolean): string[] {
  const names: Record<string, string> = mac ? MAC_KEYS : { cmdorctrl: "Ctrl" };
  return shortcut.split("+").map((key) => names[key.trim().toLowerCase()] ?? key.trim());
}

/** Names the keys that are pressed. Undefined while only modifiers are down. */
export function pressedShortcut(event: KeyboardEvent): string | undefined {
  if (/^(Control|Alt|Shift|Meta|OS|$)/.test(event.code)) return undefined;
  const held = {
    Ctrl: event.ctrlKey,
    Super: event.metaKey,
    Alt: event.altKey,
    Shift: event.shiftKey,
  };
  const modifiers = Object.entries(held)
    .filter(([, isDown]) => isDown)
    .map(([name]) => name);
  return [...modifiers, event.code.replace(/^(Key|Digit)/, "")].join("+");
}

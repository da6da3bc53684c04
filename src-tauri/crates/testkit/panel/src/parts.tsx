// Small pieces that several generations share.

import type { ComponentChildren } from "preact";

export interface Parent {
  children?: ComponentChildren;
}

const ICONS = {
  plus: "M8 3v10M3 8h10",
  history: "M8 5v3l2 2M14 8A6 6 0 1 1 2 8a6 6 0 0 1 12 0",
  close: "M4 4l8 8M12 4l-8 8",
  more: "M3 8h.5M8 8h.5M13 8h.5",
  down: "M4 6l4 4 4-4",
  up: "M4 10l4-4 4 4",
  send: "M3 8h10M9 4l4 4-4 4",
  undo: "M6 3L3 6l3 3M3 6h6a3.5 3.5 0 0 1 0 7H7",
  copy: "M6 6h7v7H6zM3 10V3h7",
  microphone: "M6 4a2 2 0 0 1 4 0v3a2 2 0 0 1-4 0zM4 8a4 4 0 0 0 8 0M8 12v2",
};

export function Icon({ name }: { name: keyof typeof ICONS }) {
  return (
    <svg viewBox="0 0 16 16" aria-hidden="true">
      <path d={ICONS[name]} />
    </svg>
  );
}

export function Row({ children }: Parent) {
  return (
    <div class="flex flex-row">
      <div class="min-w-0 grow">{children}</div>
    </div>
  );
}

/** A button and its closed menu, which stays in the document as a hidden dialog. */
export function Menu({ children, entries }: Parent & { entries: string[] }) {
  return (
    <>
      <div role="button" aria-haspopup="dialog" aria-expanded="false">
        {children}
      </div>
      <div role="dialog" aria-modal="false" style="position: fixed; visibility: hidden">
        {entries.map((entry) => (
          <div class="px-2 py-1 cursor-pointer text-xs">{entry}</div>
        ))}
      </div>
    </>
  );
}

export function Card({ children }: Parent) {
  return <div class="flex flex-col gap-2 border rounded-lg p-2">{children}</div>;
}

/** One to three dots, changing with the clock and not with the agent's work. */
export const dots = () => ".".repeat(1 + (Math.floor(Date.now() / 400) % 3));

export const count = (n: number, noun: string) => `${String(n)} ${noun}${n === 1 ? "" : "s"}`;

// Line icons, as paths on a grid of 16.

const ring = "M14 8A6 6 0 1 1 2 8a6 6 0 0 1 12 0Z";

export const paths = {
  ring,
  undo: "M5.5 3 2.5 6l3 3M2.5 6H10a3.5 3.5 0 0 1 0 7H6",
  heart: "M8 13.5S2 10 2 5.9A3 3 0 0 1 8 5a3 3 0 0 1 6 .9C14 10 8 13.5 8 13.5Z",
  plus: "M8 3v10M3 8h10",
  loop: "M2.5 7.5V7a3 3 0 0 1 3-3H13l-2-2m2 2-2 2M13.5 8.5V9a3 3 0 0 1-3 3H3l2 2m-2-2 2-2",
  tick: `${ring}M5.5 8.2l1.8 1.8 3.2-3.7`,
  window: "M3 3h10a1 1 0 0 1 1 1v8a1 1 0 0 1-1 1H3a1 1 0 0 1-1-1V4a1 1 0 0 1 1-1ZM10 3v10",
  lines: "M3 4h10M3 8h10M3 12h6",
  sliders: "M2.5 5h6m3 0h2M2.5 11h2m3 0h6M10 3v4M6 9v4",
  power: "M8 2v6M4.7 4.2a5.2 5.2 0 1 0 6.6 0",
  folder: "M2 4a1 1 0 0 1 1-1h3l1.5 2H13a1 1 0 0 1 1 1v6a1 1 0 0 1-1 1H3a1 1 0 0 1-1-1Z",
  play: "M5 3.2v9.6L12.5 8Z",
  pause: "M5.5 3.5v9M10.5 3.5v9",
  stop: "M4 4h8v8H4Z",
  copy: "M6 6h7.5v7.5H6ZM3.5 10h-1V2.5H10v1",
  alert: "M8 2.5 14.2 13H1.8ZM8 6.7v2.6M8 11.2v0",
  info: `${ring}M8 7.5V11M8 5.2v0`,
  chevron: "m6 4 4 4-4 4",
  gauge: "M3.4 12.5a6 6 0 1 1 9.2 0M8 9l2.6-3",
  bars: "M3 13.5V8M8 13.5v-11M13 13.5V5.5",
  chat: "M3 2.5h10a1 1 0 0 1 1 1V10a1 1 0 0 1-1 1H7.5L4.5 13.7V11H3a1 1 0 0 1-1-1V3.5a1 1 0 0 1 1-1Z",
  clock: `${ring}M8 4.8V8l2.2 1.4`,
  pulse: "M1.5 8h3l2-5 3 10 2-5h3",
  back: "m10 4-4 4 4 4",
  share: "M8 10V2M5 4.8 8 2l3 2.8M3 9v4a1 1 0 0 0 1 1h8a1 1 0 0 0 1-1V9",
  search: "M11.5 7a4.5 4.5 0 1 1-9 0 4.5 4.5 0 0 1 9 0ZM10.3 10.3l3.2 3.2",
};

export type IconName = keyof typeof paths;

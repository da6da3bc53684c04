// Where the user is in a trace, in a form that outlasts a reload.

export const TABS = ["Conversation", "Changes", "Context", "Raw"] as const;
export type Tab = (typeof TABS)[number];

export interface Place {
  call: number;
  tab: Tab;
  query: string;
  channels: string[];
  purposes: string[];
  onlyErrors: boolean;
  showsFindings: boolean;
  rendersMarkdown: boolean;
  /** How far the call is scrolled. */
  scrollTop: number;
}

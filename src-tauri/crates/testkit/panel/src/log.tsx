// The conversation's turns, of which only the last few are loaded.

import { EarlyTurn, Skeleton } from "./early-turn";
import type { Turn, View } from "./state";
import { ArticleTurn } from "./turn";

export interface TurnProps {
  view: View;
  turn: Turn;
  latest: boolean;
  /** Whether the user's message is gone from the document. */
  unloaded: boolean;
}

export function Log({ view }: { view: View }) {
  const turns = view.conversation?.turns ?? [];
  const unloaded = view.options.unloads_current_message && Boolean(turns.at(-1)?.items.length);
  const first = Math.max(0, turns.length - (unloaded ? 1 : view.options.loaded_turns));
  const early = view.era === "early";
  const Shape = early ? EarlyTurn : ArticleTurn;
  const share = `${String(turns.length - first)} of ${String(turns.length)}`;
  return (
    <div
      class="h-full overflow-y-auto min-h-0 w-full relative"
      aria-label={view.generation === "mid_b" ? "Message history" : undefined}
    >
      <div class="mx-auto w-full">
        <div>
          {!early && (first > 0 || unloaded) && (
            <button class="sr-only opacity-0" aria-label={`Load older messages, showing ${share}`}>
              Load older messages
            </button>
          )}
          <div class="relative flex flex-col gap-y-3 px-4">
            {turns.map((turn, index) => {
              const key = `${view.conversation?.id ?? ""}/${String(index)}`;
              if (index < first) return early && <Unloaded key={key} view={view} />;
              const latest = index === turns.length - 1;
              return (
                <Shape key={key} view={view} turn={turn} latest={latest} unloaded={unloaded} />
              );
            })}
          </div>
        </div>
      </div>
    </div>
  );
}

function Unloaded({ view }: { view: View }) {
  const parts = [<Skeleton />, <Skeleton />];
  return view.generation === "a" ? <>{parts}</> : <div class="flex flex-col gap-1">{parts}</div>;
}

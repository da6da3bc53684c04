// What a run or an iteration cost, in words. What was not measured says so.

import type { QuotaUse, RunCost, Work } from "../lib/bindings";
import { app } from "../lib/app.svelte";
import { count, exact, percent } from "../viewer/words";

const UNMEASURED = "Not measured";

export function tokens({ tokens: { total, complete } }: RunCost): string {
  return total === null ? UNMEASURED : `${complete ? "" : "At least "}${exact(total)}`;
}

export function quota({ quota: uses, quota_complete: complete }: RunCost): string {
  if (!uses) return UNMEASURED;
  if (uses.length === 0) return complete ? "No change" : "No change where measured";
  return `${complete ? "" : "At least "}${uses.map(use).join("; ")}`;
}

function use({ window, used }: QuotaUse): string {
  const pools = app.snapshot.quota.accounts.flatMap((account) => account.pools);
  const known = pools.flatMap((pool) => pool.windows).find((it) => it.id === window);
  return `${percent(used, 1)} of ${known?.name ?? window}`;
}

export function changes(work: Work | null): string {
  if (!work) return UNMEASURED;
  if (work.files === 0) return "No file changed";
  return `${count(work.files, "file")}, +${exact(work.added)} −${exact(work.removed)}`;
}

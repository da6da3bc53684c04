// What a run or an iteration cost, in words. What was not measured says so.

import { app } from "../lib/app.svelte";
import type { QuotaUse, RunCost, Work } from "../lib/bindings";
import { count, formatNumber, percent } from "../viewer/words";

const UNMEASURED = "Not measured";

export function tokens({ tokens: { total, complete } }: RunCost): string {
  return total === null ? UNMEASURED : `${complete ? "" : "At least "}${formatNumber(total)}`;
}

/** Such as `$12.50`. An amount below ten cents has up to four decimals. */
export function inDollars(amount: number): string {
  const maximumFractionDigits = amount < 0.1 ? 4 : 2;
  const format = { style: "currency", currency: "USD", maximumFractionDigits } as const;
  return amount.toLocaleString("en-US", format);
}

export function dollars({ estimate, tokens: { complete } }: RunCost): string {
  if (!estimate) return UNMEASURED;
  const hasUnpriced = estimate.unpriced_tokens > 0;
  if (estimate.dollars === null) return hasUnpriced ? "No known price" : UNMEASURED;
  return `${complete && !hasUnpriced ? "About" : "At least"} ${inDollars(estimate.dollars)}`;
}

/** What an iteration spent, on one line. An API key and Cloud have no quota to show. */
export function spent(cost: RunCost, hasQuota: boolean): string {
  const parts = [`Tokens: ${tokens(cost)}`];
  if (cost.estimate) parts.push(`Estimated cost: ${dollars(cost)}`);
  if (hasQuota) parts.push(`Quota: ${quota(cost)}`);
  return parts.join(" · ");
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
  return `${count(work.files, "file")}, +${formatNumber(work.added)} −${formatNumber(work.removed)}`;
}

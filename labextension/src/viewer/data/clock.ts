/** Figures that were derived through a clock follow the one that the user types. */

import type { Maybe, Op } from "./types";

const PAIRS = [
  ["time_us", "cycles"],
  ...["min", "p50", "mean", "p95", "max", "std"].map((name) => [`${name}_us`, `${name}_cycles`]),
] as [time: string, cycles: string][];

export function withClock(op: Op, mhz: number): Op {
  if (op.cycles_basis !== "derived" && op.time_basis !== "derived") return op;
  const changed = { ...op };
  for (const [time, cycles] of PAIRS) {
    const [source, target, factor] = op.cycles_basis === "derived" ? [time, cycles, mhz] : [cycles, time, 1 / mhz];
    const value = op[source] as Maybe<number>;
    changed[target] = value == null ? null : value * factor;
  }
  // These were worked out from the old time.
  if (op.time_basis === "derived")
    Object.assign(changed, { gmacs_per_s: null, gb_per_s: null, efficiency: null, wasted_us: null });
  return changed;
}

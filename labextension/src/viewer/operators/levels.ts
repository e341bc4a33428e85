/** Ops may be ranked and added only among those of one nesting level and share basis. */

import type { Basis, Maybe, Op } from "../data/types";
import { count } from "../data/units";

export interface Level {
  /** Such as "Inside Partition_0 · share of work cycles". */
  title: string;
  ops: Op[];
}

const SHARES = { time: "share of time", path_cycles: "share of path cycles", work_cycles: "share of work cycles" };
const ADDITIVE = ["executions", "time_us", "cycles", "path_cycles", "share", "macs", "bytes", "wasted_us"] as const;

export type Totals = Record<(typeof ADDITIVE)[number], Maybe<number>>;

/** Groups come in the order of their first item. */
export function groupBy<Item, Key>(items: readonly Item[], keyOf: (item: Item) => Key): Map<Key, Item[]> {
  const groups = new Map<Key, Item[]>();
  for (const item of items) {
    const key = keyOf(item);
    const group = groups.get(key);
    if (group) group.push(item);
    else groups.set(key, [item]);
  }
  return groups;
}

export function levelsOf(ops: readonly Op[]): Level[] {
  const groups = groupBy(ops, (op) => `${op.parent != null} ${op.share_basis}`);
  return [...groups.values()].map((ops) => ({ title: `${placeOf(ops)} · ${shareName(ops[0]!)}`, ops }));
}

export const shareName = ({ share_basis }: Op): string => (share_basis ? SHARES[share_basis] : "not timed");

function placeOf(ops: Op[]): string {
  const parents = [...new Set(ops.map((op) => op.parent))];
  if (parents[0] == null) return "Top level";
  return `Inside ${parents.length === 1 ? parents[0] : `${count(parents.length)} parent ops`}`;
}

/** `ops` are of one level. A sum of unknowns is unknown. */
export function totalsOf(ops: readonly Op[]): Totals {
  const totals = {} as Totals;
  for (const column of ADDITIVE) {
    let sum: Maybe<number> = null;
    for (const op of ops) if (op[column] != null) sum = (sum ?? 0) + op[column];
    totals[column] = sum;
  }
  return totals;
}

export function basisName(basis: Basis, mhz: Maybe<number>): string {
  return basis === "derived" && mhz ? `derived at ${count(mhz)} MHz` : basis;
}

/** How the ops' times, or their cycles, were obtained. Null where they have none. */
export function basisOf(ops: readonly Op[], unit: "time" | "cycles", mhz: Maybe<number>): Maybe<string> {
  const known = ops.filter((op) => (unit === "time" ? op.time_us : (op.cycles ?? op.path_cycles)) != null);
  const bases = new Set(known.map((op) => (unit === "time" ? op.time_basis : op.cycles_basis)));
  return [...bases].map((basis) => (basis ? basisName(basis, mhz) : "as recorded")).join(" and ") || null;
}

/** Such as "time measured · cycles derived at 2,400 MHz". */
export function basesOf(ops: readonly Op[], mhz: Maybe<number>): string {
  const bases = (["time", "cycles"] as const).map((unit) => [unit, basisOf(ops, unit, mhz)]);
  return bases.flatMap(([unit, basis]) => (basis ? `${unit} ${basis}` : [])).join(" · ");
}

export const countOps = (ops: number): string => `${count(ops)} ${ops === 1 ? "op" : "ops"}`;

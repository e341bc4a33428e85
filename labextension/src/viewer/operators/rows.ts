/** From levels of ops to the rows of the table: filter, roll up, sort. */

import type { Maybe, Op } from "../data/types";
import { groupBy, type Level, totalsOf } from "./levels";

export type Grouping = "op" | "op_type" | "module" | "device";

export interface Order {
  column: string;
  descending: boolean;
}

export interface Row {
  /** An op, or a group's totals under the same names. */
  values: Record<string, unknown>;
  ops: Op[];
  family: Maybe<string>;
}

export interface Section {
  level: Level;
  rows: Row[];
  /** The share that fills a bar. */
  longest: number;
}

export function sectionOf(level: Level, search: string, grouping: Grouping, order: Order): Section {
  const rows = sorted(rowsOf(matching(level.ops, search), grouping), order);
  const longest = rows.reduce((most, row) => Math.max(most, Number(row.values.share ?? 0)), 0);
  return { level, rows, longest };
}

/** Every word must occur somewhere. An op is also found by the nodes fused into it. */
function matching(ops: Op[], search: string): Op[] {
  const words = search.toLowerCase().match(/\S+/g);
  if (!words) return ops;
  return ops.filter((op) => {
    const text = [op.op, op.op_type, op.module, op.device, op.partition, op.sources?.join(" ")].join(" ").toLowerCase();
    return words.every((word) => text.includes(word));
  });
}

function rowsOf(ops: Op[], grouping: Grouping): Row[] {
  if (grouping === "op") return ops.map((op) => ({ values: op, ops: [op], family: op.family }));
  return [...groupBy(ops, (op) => op[grouping])].map(([name, ops]) => ({
    values: { [grouping]: name === "" ? "(top level)" : name, ops: ops.length, ...totalsOf(ops) },
    ops,
    family: ops.every((op) => op.family === ops[0]!.family) ? ops[0]!.family : null,
  }));
}

/** Unknown comes last in either direction. */
function sorted(rows: Row[], { column, descending }: Order): Row[] {
  const sign = descending ? -1 : 1;
  const known = rows.filter((row) => row.values[column] != null);
  const keyed = known.map((row) => ({ row, key: sortKey(row.values[column]) }));
  keyed.sort((a, b) => (a.key === b.key ? 0 : a.key < b.key ? -sign : sign));
  return keyed.map(({ row }) => row).concat(rows.filter((row) => row.values[column] == null));
}

/** Padding puts layer.2 before layer.10, at a fraction of a numeric collator's cost. */
function sortKey(value: unknown): number | string {
  if (typeof value === "number") return value;
  return String(value)
    .toLowerCase()
    .replace(/\d+/g, (digits) => digits.padStart(10, "0"));
}

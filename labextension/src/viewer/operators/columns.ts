/** The columns that the table can show. */

import type { Op } from "../data/types";
import { count, duration, MISSING, percent, quantity, size } from "../data/units";
import type { Grouping } from "./rows";

export interface Column {
  /** The field of a row, and the heading in a CSV file. */
  key: string;
  title: string;
  width: number;
  /** Only figures have one. */
  format?: (value: number) => string;
  /** Hidden until it is chosen. */
  optional?: boolean;
}

const text = (key: string, title: string, width: number): Column => ({ key, title, width });
const figure = (key: string, title: string, format: Column["format"], width = 78): Column => ({
  key,
  title,
  width,
  format,
});
const optional = (column: Column): Column => ({ ...column, optional: true });

export const GROUPINGS: [Grouping, string][] = [
  ["op", "Op"],
  ["op_type", "Type"],
  ["module", "Module"],
  ["device", "Device"],
];

/** The first column names the row. Those that follow may have no data. */
export function columnsFor(ops: Op[], grouping: Grouping, unit: "time" | "cycles", extras: string[]): Column[] {
  const [suffix, format] = unit === "time" ? ["us", duration] : ["cycles", quantity];
  const statistic = (name: string, title: string) => figure(`${name}_${suffix}`, title, format);
  // The other unit stays in view where some op has nothing else.
  const time = unit === "time" || ops.some((op) => op.time_us != null && op.cycles == null);
  const cycles = unit === "cycles" || ops.some((op) => op.cycles != null && op.time_us == null);
  const varies = (key: string) => ops.some((op) => op[key] !== ops[0]![key]);
  const columns = [
    text(grouping, new Map(GROUPINGS).get(grouping)!, 200),
    grouping !== "op_type" && text("op_type", "Type", 136),
    figure("ops", "Ops", count, 60),
    time && figure("time_us", "Time", duration),
    cycles && figure("cycles", "Cycles", quantity),
    figure("path_cycles", "Path cycles", quantity, 98),
    figure("share", "Share", percent, 140),
    figure("change", "b / a", (ratio) => `${ratio.toFixed(2)}×`),
    grouping !== "device" && { ...text("device", "Device", 70), optional: !varies("device") },
    { ...figure("executions", "Executions", count, 94), optional: !varies("executions") },
    optional(statistic("min", "Min")),
    optional(statistic("p50", "p50")),
    optional(statistic("mean", "Mean")),
    statistic("p95", "p95"),
    optional(statistic("max", "Max")),
    optional(statistic("std", "Std")),
    figure("macs", "MACs", quantity),
    figure("bytes", "Bytes", size),
    optional(figure("gmacs_per_s", "GMAC/s", quantity)),
    optional(figure("gb_per_s", "GB/s", quantity)),
    figure("efficiency", "Efficiency", percent, 88),
    optional(figure("wasted_us", "Wasted", duration)),
    optional(text("bound", "Bound", 84)),
    grouping !== "module" && optional(text("module", "Module", 200)),
    optional(text("partition", "Partition", 130)),
    optional(text("input_shapes", "Inputs", 240)),
    optional(text("output_shapes", "Outputs", 160)),
    ...extras.map((key) => optional(extraColumn(key, ops))),
  ];
  return columns.filter((column) => column !== false);
}

function extraColumn(key: string, ops: Op[]): Column {
  const width = Math.min(240, 36 + 7 * Math.max(key.length, 8));
  return ops.some((op) => typeof op[key] === "number") ? figure(key, key, exact, width) : text(key, key, width);
}

/** A vendor's figure has no known unit, and may be far below 1. */
export const exact = (value: number): string =>
  Math.abs(value) < 1 ? `${Number(value.toPrecision(3))}` : count(value);

export function cellText({ format }: Column, value: unknown): string {
  if (value == null) return MISSING;
  return format && typeof value === "number" ? format(value) : String(value);
}

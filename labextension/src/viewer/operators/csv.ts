/** The rows shown, unrounded, as CSV that is safe to open in a spreadsheet. */

import type { Maybe } from "../data/types";
import type { Column } from "./columns";
import { basisOf } from "./levels";
import type { Section } from "./rows";

/** Without it, Excel reads names in the system's legacy code page. */
const BYTE_ORDER_MARK = "\uFEFF";

export function toCsv(sections: Section[], columns: Column[], mhz: Maybe<number>): string {
  const keys = columns.map((column) => column.key);
  const lines: unknown[][] = [[...keys, "level", "time_basis", "cycles_basis"]];
  for (const { level, rows } of sections) {
    for (const { values, ops } of rows) {
      const bases = [basisOf(ops, "time", mhz), basisOf(ops, "cycles", mhz)];
      lines.push([...keys.map((key) => values[key]), level.title, ...bases]);
    }
  }
  return BYTE_ORDER_MARK + lines.map((line) => `${line.map(field).join(",")}\r\n`).join("");
}

function field(value: unknown): string {
  if (typeof value === "number") return String(value);
  // A leading apostrophe stops a spreadsheet from running the text as a formula.
  const text = String(value ?? "").replace(/^[=+\-@\t\r]/, "'$&");
  return /[",;\t\r\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}

import { useMemo } from "preact/hooks";
import { Bar } from "../parts/controls";
import { useStore } from "../store";
import { familyColour } from "../theme";
import { type Column, cellText } from "./columns";
import { basesOf, type Level } from "./levels";
import type { Row } from "./rows";
import type { Table } from "./table";

/** ARIA counts from 1, and the header is a row. */
const FIRST_LINE = 2;

export function Header({ table }: { table: Table }) {
  const order = table.order.value;
  const direction = order.descending ? "descending" : "ascending";
  return (
    <thead>
      <tr aria-rowindex={1}>
        {table.columns.value.map((column, index) => (
          <th
            key={column.key}
            scope="col"
            class={column.format && column.key !== "share" ? "qp-number" : undefined}
            style={index > 0 ? { width: `${column.width}px` } : undefined}
            aria-sort={column.key === order.column ? direction : undefined}
          >
            <button type="button" onClick={() => table.sortBy(column)}>
              {column.title}
            </button>
          </th>
        ))}
      </tr>
    </thead>
  );
}

export function LevelRow({ index, level, span }: { index: number; level: Level; span: number }) {
  const mhz = useStore().clock.value;
  const bases = useMemo(() => basesOf(level.ops, mhz), [level, mhz]);
  return (
    <tr class="qp-ops-level" aria-rowindex={index + FIRST_LINE}>
      <td colSpan={span} title={`${level.title} · ${bases}`}>
        <b>{level.title}</b> {bases}
      </td>
    </tr>
  );
}

interface ItemProps {
  id: string;
  index: number;
  row: Row;
  columns: Column[];
  longest: number;
  selected: boolean;
  onClick: (event: MouseEvent) => void;
}

export function ItemRow({ id, index, row, columns, longest, selected, onClick }: ItemProps) {
  return (
    <tr id={id} aria-rowindex={index + FIRST_LINE} aria-selected={selected} onClick={onClick}>
      {columns.map((column, position) => (
        <Cell key={column.key} row={row} column={column} longest={longest} isName={position === 0} />
      ))}
    </tr>
  );
}

function Cell({ row, column, longest, isName }: { row: Row; column: Column; longest: number; isName: boolean }) {
  const value = row.values[column.key];
  const text = isName && value == null ? "(unknown)" : cellText(column, value);
  if (column.key === "share") {
    return (
      <td>
        <div class="qp-ops-share">
          <span>{text}</span>
          <Bar share={Number(value) / longest || 0} colour={row.family ? familyColour(row.family) : undefined} />
        </div>
      </td>
    );
  }
  if (column.format) return <td class={value == null ? "qp-number qp-ops-unknown" : "qp-number"}>{text}</td>;
  const isPath = isName || column.key === "module";
  return (
    <td class={isPath ? "qp-path" : "qp-ops-text"} title={text}>
      <bdi>{text}</bdi>
    </td>
  );
}

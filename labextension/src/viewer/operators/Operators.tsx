import { useMemo } from "preact/hooks";
import { Button, Choice, Menu, Search, Switch, Toolbar } from "../parts/controls";
import { download } from "../parts/download";
import { useStore } from "../store";
import { GROUPINGS } from "./columns";
import { toCsv } from "./csv";
import { Grid } from "./Grid";
import { basesOf, countOps } from "./levels";
import { Table, tableOf } from "./table";

const UNITS = [
  ["time", "Time"],
  ["cycles", "Cycles"],
] as const;

export function Operators() {
  const store = useStore();
  const table = tableOf(store);
  const ops = store.ops.value;
  const hasBothUnits = ops.some((op) => op.time_us != null) && ops.some((op) => op.cycles != null);
  const save = () =>
    download("ops.csv", "text/csv", toCsv(table.sections.value, table.columns.value, store.clock.value));
  return (
    <>
      <Toolbar>
        <Search label="Search ops" text={table.search} />
        <Choice
          label="Group by"
          options={GROUPINGS}
          value={table.grouping.value}
          onChange={(grouping) => {
            table.grouping.value = grouping;
          }}
        />
        {hasBothUnits && (
          <Switch
            label="Unit"
            options={UNITS}
            value={store.unit.value}
            onChange={(unit) => {
              store.unit.value = unit;
            }}
          />
        )}
        {ops.some((op) => op.time_basis === "derived" || op.cycles_basis === "derived") && <Clock />}
        <div class="qp-ops-actions">
          <ColumnMenu table={table} />
          <Button label="Download CSV" onClick={save} />
        </div>
      </Toolbar>
      <Caption table={table} />
      <Grid table={table} />
    </>
  );
}

/** The table alone. It has settings of its own, as there is no toolbar here to undo a search. */
export function OpTable() {
  const store = useStore();
  const table = useMemo(() => new Table(store), [store]);
  return (
    <>
      <Caption table={table} />
      <Grid table={table} />
    </>
  );
}

function Caption({ table }: { table: Table }) {
  const store = useStore();
  const [ops, mhz] = [store.ops.value, store.clock.value];
  const bases = useMemo(() => basesOf(ops, mhz), [ops, mhz]);
  const shown = table.sections.value.flatMap((section) => section.rows).reduce((sum, row) => sum + row.ops.length, 0);
  const parts = [
    shown === ops.length ? countOps(shown) : `${countOps(shown)} found`,
    `figures ${store.workload.value.scope}`,
    table.levels.value.length === 1 && bases,
    table.grouping.value === "module" && "an op counts in its innermost module only",
  ];
  return (
    <p class="qp-ops-caption qp-muted" role="status">
      {parts.filter(Boolean).join(" · ")}
    </p>
  );
}

/** Clearing the field returns to the report's own clock. */
function Clock() {
  const store = useStore();
  const change = (input: HTMLInputElement) => {
    const mhz = input.valueAsNumber;
    if (mhz > 0 || input.value === "") store.typedClock.value = mhz || null;
    input.value = String(store.clock.value ?? "");
  };
  return (
    <label class="qp-choice">
      <span>Clock</span>
      <input
        type="number"
        class="qp-input qp-ops-clock"
        aria-label="Clock in MHz"
        min={0}
        step="any"
        value={store.clock.value ?? ""}
        onChange={(event) => change(event.currentTarget)}
      />
      <span>MHz</span>
    </label>
  );
}

function ColumnMenu({ table }: { table: Table }) {
  return (
    <Menu label="Columns">
      {table.available.value.slice(1).map((column) => (
        <label key={column.key} class="qp-ops-check">
          <input type="checkbox" checked={table.shows(column)} onChange={() => table.toggle(column)} />
          {column.title}
        </label>
      ))}
    </Menu>
  );
}

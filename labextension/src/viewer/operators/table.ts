/** The table's settings and what follows from them. */

import { computed, signal } from "@preact/signals";
import type { Store } from "../store";
import { type Column, columnsFor } from "./columns";
import { levelsOf } from "./levels";
import { type Grouping, type Order, sectionOf } from "./rows";

const BY_SHARE: Order = { column: "share", descending: true };

export class Table {
  readonly search = signal("");
  readonly grouping = signal<Grouping>("op");
  private readonly chosenOrder = signal(BY_SHARE);
  /** By title, so that a choice holds for both time and cycles. */
  private readonly chosenColumns = signal(new Map<string, boolean>());

  readonly levels = computed(() => levelsOf(this.store.ops.value));

  /** The columns that have data. A search never changes them. */
  readonly available = computed(() => {
    const { ops, unit, workload } = this.store;
    const rows = this.levels.value.flatMap((level) => sectionOf(level, "", this.grouping.value, BY_SHARE).rows);
    const columns = columnsFor(ops.value, this.grouping.value, unit.value, workload.value.extra_columns);
    return columns.filter(({ key }, index) => index === 0 || rows.some((row) => row.values[key] != null));
  });
  readonly columns = computed(() => this.available.value.filter((column, index) => index === 0 || this.shows(column)));

  readonly order = computed(() => {
    const order = this.chosenOrder.value;
    return this.columns.value.some(({ key }) => key === order.column) ? order : BY_SHARE;
  });
  readonly sections = computed(() =>
    this.levels.value
      .map((level) => sectionOf(level, this.search.value, this.grouping.value, this.order.value))
      .filter((section) => section.rows.length > 0),
  );

  constructor(private readonly store: Store) {}

  shows(column: Column): boolean {
    return this.chosenColumns.value.get(column.title) ?? !column.optional;
  }

  toggle(column: Column): void {
    this.chosenColumns.value = new Map(this.chosenColumns.value).set(column.title, !this.shows(column));
  }

  /** Figures start from the largest, and text from A. */
  sortBy({ key, format }: Column): void {
    const { column, descending } = this.order.value;
    this.chosenOrder.value = { column: key, descending: column === key ? !descending : format !== undefined };
  }
}

const tables = new WeakMap<Store, Table>();

/** The Operators tab's table, which keeps its settings while other tabs are open. */
export function tableOf(store: Store): Table {
  if (!tables.has(store)) tables.set(store, new Table(store));
  return tables.get(store)!;
}

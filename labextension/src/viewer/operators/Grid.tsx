/** The table itself. Only the lines in view exist; focus stays on the table, which points at its current row. */

import { useSignal } from "@preact/signals";
import { useLayoutEffect, useMemo, useRef } from "preact/hooks";
import { useStore } from "../store";
import { Header, ItemRow, LevelRow } from "./GridRows";
import type { Row, Section } from "./rows";
import type { Table } from "./table";

/** As in the style sheet. */
const LINE_HEIGHT = 26;
const OVERSCAN = 4;

/** A line with no row heads its section. */
interface Line {
  section: Section;
  row?: Row;
}

function linesOf(sections: Section[], headed: boolean): Line[] {
  return sections.flatMap((section) => {
    const lines = section.rows.map((row): Line => ({ section, row }));
    return headed ? [{ section }, ...lines] : lines;
  });
}

export function Grid({ table }: { table: Table }) {
  const store = useStore();
  const id = useMemo(() => `qp-row-${Math.random().toString(36).slice(2)}`, []);
  const { scroller, first, page, follow, reveal } = useWindow();
  const [sections, columns, selected] = [table.sections.value, table.columns.value, store.selected.value];
  const headed = table.levels.value.length > 1 || store.ops.value[0]?.share_basis !== "time";
  const lines = useMemo(() => linesOf(sections, headed), [sections, headed]);
  const cursor = useSignal(-1);
  const picked = useRef<readonly string[] | null>(null);
  const firstSelected = () => lines.findIndex(({ row }) => row?.ops.some((op) => selected.has(op.op)));

  useLayoutEffect(() => {
    cursor.value = firstSelected();
    reveal(0);
  }, [table.search.value, table.grouping.value, table.order.value]);

  useLayoutEffect(() => {
    if (store.selection.value === picked.current) return;
    cursor.value = firstSelected();
    if (cursor.value >= 0) reveal(cursor.value, Math.floor(page / 3));
  }, [selected]);

  const pick = (index: number, adds: boolean) => {
    const names = new Set(lines[index]!.row!.ops.map((op) => op.op));
    const others = adds ? store.selection.value.filter((name) => !names.has(name)) : [];
    const removes = adds && [...names].every((name) => selected.has(name));
    picked.current = removes ? others : [...others, ...names];
    cursor.value = index;
    store.select(picked.current);
  };

  const onKeyDown = (event: KeyboardEvent) => {
    if (event.target !== event.currentTarget || lines.length === 0) return;
    if (event.key === "Escape") return store.select([]);
    const steps = { ArrowDown: 1, ArrowUp: -1, PageDown: page, PageUp: -page, End: Infinity, Home: -Infinity };
    const step = steps[event.key as keyof typeof steps];
    if (!step) return;
    event.preventDefault();
    let index = Math.max(0, Math.min(lines.length - 1, cursor.value + step));
    if (!lines[index]!.row) index += step > 0 || index === 0 ? 1 : -1;
    pick(index, event.shiftKey && !lines[index]!.row!.ops.every((op) => selected.has(op.op)));
    reveal(index, 1);
  };

  const start = Math.max(0, Math.min(first, lines.length - page) - OVERSCAN);
  const inView = lines.slice(start, start + page + 2 * OVERSCAN);
  const margins = [start, lines.length - start - inView.length].map((count) => `${count * LINE_HEIGHT}px`);
  return (
    <div ref={scroller} class="qp-ops" onScroll={follow}>
      <table
        // biome-ignore lint/a11y/noNoninteractiveElementToInteractiveRole: ARIA's own pattern for a table with a selection
        role="grid"
        aria-label="Operators"
        aria-rowcount={lines.length + 1}
        aria-multiselectable
        aria-activedescendant={inView[cursor.value - start] ? `${id}-${cursor.value}` : undefined}
        tabIndex={0}
        style={{ minWidth: `${columns.reduce((sum, column) => sum + column.width, 0)}px` }}
        onKeyDown={onKeyDown}
      >
        <Header table={table} />
        <tbody style={{ "--above": margins[0], "--below": margins[1] }}>
          {inView.map(({ section, row }, offset) => {
            const index = start + offset;
            if (!row) return <LevelRow key={index} index={index} level={section.level} span={columns.length} />;
            return (
              <ItemRow
                key={index}
                id={`${id}-${index}`}
                index={index}
                row={row}
                columns={columns}
                longest={section.longest}
                selected={row.ops.every((op) => selected.has(op.op))}
                onClick={(event) => pick(index, event.ctrlKey || event.metaKey)}
              />
            );
          })}
        </tbody>
      </table>
      {lines.length === 0 && <p class="qp-ops-empty qp-muted">No op matches the search.</p>}
    </div>
  );
}

/** Which lines are in view: `page` of them, from `first`. */
function useWindow() {
  const scroller = useRef<HTMLDivElement>(null);
  const first = useSignal(0);
  const page = useSignal(20);
  const follow = () => {
    const { scrollTop, clientHeight } = scroller.current!;
    first.value = Math.floor(scrollTop / LINE_HEIGHT);
    page.value = Math.max(1, Math.floor(clientHeight / LINE_HEIGHT) - 1);
  };
  /** Scroll only if the line is hidden, and then leave `margin` lines beyond it. */
  const reveal = (index: number, margin = 0) => {
    const element = scroller.current!;
    const [highest, lowest] = [index * LINE_HEIGHT, (index + 2) * LINE_HEIGHT - element.clientHeight];
    const room = Math.min(margin * LINE_HEIGHT, (highest - lowest) / 2);
    if (element.scrollTop > highest) element.scrollTop = highest - room;
    else if (element.scrollTop < lowest) element.scrollTop = lowest + room;
    follow();
  };
  useLayoutEffect(() => {
    const observer = new ResizeObserver(follow);
    observer.observe(scroller.current!);
    return () => observer.disconnect();
  }, []);
  return { scroller, first: first.value, page: page.value, follow, reveal };
}

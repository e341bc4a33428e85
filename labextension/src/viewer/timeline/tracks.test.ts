import { expect, test } from "vitest";
import { sampleOp } from "../operators/sample";
import { arrange, type EventBar, stack } from "./tracks";

const event = (start: number, end: number, module: string | null = null): EventBar => ({
  start,
  end,
  label: `${start}`,
  lane: 0,
  kind: "compute",
  op: sampleOp(`${start}`, { module }),
});

test("nested and overlapping events take the rows beneath, and rounding is no overlap", () => {
  const rows = stack([event(0, 10.001), event(1, 4), event(3, 6), event(4, 8), event(10, 12)]);
  expect(rows.map((row) => row.map((bar) => bar.start))).toEqual([[0, 10], [1, 4], [3]]);
});

test("a module's bar spans its consecutive events, across those of no module", () => {
  const events = [event(0, 1, "net.0.a"), event(1, 2), event(2, 3, "net.0.b"), event(3, 4, ""), event(4, 5, "net.0")];
  const [modules] = arrange(events, ["main"], "modules");
  expect(modules!.rows.map((row) => row.map(({ label, start, end }) => `${label} ${start}-${end}`))).toEqual([
    ["net.0 0-3", "net.0 4-5"],
    ["a 0-1", "b 2-3"],
  ]);
});

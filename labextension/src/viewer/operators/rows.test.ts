import { expect, test } from "vitest";
import { basesOf, levelsOf } from "./levels";
import { sectionOf } from "./rows";
import { sampleOp } from "./sample";

const ops = [
  sampleOp("layer.10", { time_us: 6, share: 0.6, time_basis: "measured", sources: ["Gelu_3"] }),
  sampleOp("layer.2", { time_us: 4, share: 0.4, time_basis: "measured" }),
  sampleOp("untimed"),
  sampleOp("inner", { parent: "layer.10", share_basis: "work_cycles", cycles: 9, share: 1, cycles_basis: "emulated" }),
];
const [top, nested] = levelsOf(ops);
const names = (search: string, column: string, descending: boolean) =>
  sectionOf(top!, search, "op", { column, descending }).rows.map((row) => row.values.op);

test("ops inside a partition are a level of their own, with their own basis", () => {
  expect(nested!.title).toBe("Inside layer.10 · share of work cycles");
  expect([basesOf(top!.ops, 1000), basesOf(nested!.ops, 1000)]).toEqual(["time measured", "cycles emulated"]);
});

test("unknown sorts last in both directions", () => {
  expect(names("", "time_us", true)).toEqual(["layer.10", "layer.2", "untimed"]);
  expect(names("", "time_us", false)).toEqual(["layer.2", "layer.10", "untimed"]);
});

test("numbers in names sort by value", () => {
  expect(names("", "op", false)).toEqual(["layer.2", "layer.10", "untimed"]);
});

test("a search needs every word, and finds fused nodes", () => {
  expect(names("LAYER gelu", "op", false)).toEqual(["layer.10"]);
});

test("a group sums what is known and leaves the rest unknown", () => {
  const { rows } = sectionOf(top!, "", "op_type", { column: "share", descending: true });
  expect(rows.map((row) => row.values)).toMatchObject([{ op_type: "Add", ops: 3, time_us: 10, cycles: null }]);
});

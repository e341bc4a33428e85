import { expect, test } from "vitest";
import { sampleOp } from "../operators/sample";
import { withClock } from "./clock";

test("derived cycles follow the clock, and measured time stays", () => {
  const op = sampleOp("a", { time_us: 2, cycles: 2, time_basis: "measured", cycles_basis: "derived" });
  expect(withClock(op, 500)).toMatchObject({ time_us: 2, cycles: 1000, p95_cycles: null });
});

test("derived time follows the clock, and what was worked out from it becomes unknown", () => {
  const op = sampleOp("a", { cycles: 1000, efficiency: 0.5, time_basis: "derived", cycles_basis: "measured" });
  expect(withClock(op, 500)).toMatchObject({ time_us: 2, cycles: 1000, efficiency: null });
});

test("emulated cycles never gain a time", () => {
  expect(withClock(sampleOp("a", { cycles: 1000, cycles_basis: "emulated" }), 500).time_us).toBeNull();
});

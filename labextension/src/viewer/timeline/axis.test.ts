import { expect, test } from "vitest";
import { ticksOf, within } from "./axis";

const texts = (from: number, to: number) => ticksOf({ from, to }, 4, "us").map((tick) => tick.text);

test("ticks are round and share a unit", () => {
  expect(texts(0, 1800)).toEqual(["0", "0.5 ms", "1.0 ms", "1.5 ms"]);
});

test("ticks far from zero keep the digits that differ", () => {
  expect(texts(12_000.5, 12_003.5)).toEqual(["12.001 ms", "12.002 ms", "12.003 ms"]);
});

test("the view never leaves the inference", () => {
  expect(within({ from: 0, to: 10 }, 8, 4)).toEqual({ from: 6, to: 10 });
  expect(within({ from: 0, to: 10 }, -3, 40)).toEqual({ from: 0, to: 10 });
});

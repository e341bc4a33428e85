import { expect, test } from "vitest";
import { count, duration, MISSING, percent, quantity, size } from "./units";

test("figures have three significant digits, and move up a unit when rounding carries", () => {
  expect([1.234, 12.34, 999.7, 2_500_000].map(duration)).toEqual(["1.23 µs", "12.3 µs", "1.00 ms", "2.50 s"]);
  expect([quantity(12), quantity(12_345), size(1e6)]).toEqual(["12", "12.3 k", "1.00 MB"]);
});

test("unknown is a dash, and zero is not", () => {
  for (const format of [count, duration, percent, quantity, size]) {
    expect(format(null)).toBe(MISSING);
    expect(format(0)).toMatch(/^0/);
  }
});

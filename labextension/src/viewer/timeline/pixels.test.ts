import { expect, test } from "vitest";
import { PixelRow } from "./pixels";

test("a busy stretch is one solid shape, and a lone short event is faint", () => {
  const row = new PixelRow(20);
  for (let step = 0; step < 640; step++) row.add(step / 64, (step + 1) / 64, "red");
  row.add(15, 15.01, "blue");
  expect(row.runs()).toEqual([
    { x: 0, width: 10, fill: "red", opacity: 1 },
    { x: 15, width: 1, fill: "blue", opacity: 0.3 },
  ]);
});

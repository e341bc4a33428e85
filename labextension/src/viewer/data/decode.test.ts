import { expect, test } from "vitest";
import { decodeReport, toRows, VERSION } from "./decode";

test("columns become rows, and an empty column is unknown in each", () => {
  expect(toRows({ rows: 2, columns: { op: ["a", "b"], macs: null } })).toEqual([
    { op: "a", macs: null },
    { op: "b", macs: null },
  ]);
});

test("a newer or damaged payload names its remedy", async () => {
  await expect(decodeReport({ version: VERSION + 1, data: "" })).rejects.toThrow("Upgrade");
  await expect(decodeReport({ version: VERSION, data: btoa("not gzip") })).rejects.toThrow("damaged");
});

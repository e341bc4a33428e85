import { expect, test } from "vitest";
import { toCsv } from "./csv";
import { levelsOf } from "./levels";
import { sectionOf } from "./rows";
import { sampleOp } from "./sample";

function line(name: string): string {
  const [level] = levelsOf([sampleOp(name, { change: -1.5 })]);
  const columns = ["op", "change", "time_us"].map((key) => ({ key, title: key, width: 0 }));
  return toCsv([sectionOf(level!, "", "op", { column: "op", descending: false })], columns, null).split("\r\n")[1]!;
}

test.each(["=", "+", "-", "@"])(
  "text that starts with %s is no formula, while a negative number stays one",
  (start) => {
    expect(line(`${start}1`)).toBe(`'${start}1,-1.5,,Top level · share of time,,`);
  },
);

test("separators and quotes are quoted", () => {
  expect(line('\ta,"b"')).toMatch(/^"'\ta,""b""",/);
});

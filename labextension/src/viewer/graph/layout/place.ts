/**
 * Give ordered vertices their x. As in Brandes and Köpf's method, ties that do not cross are made vertical, which
 * joins vertices into rigid columns. The other ties then pull the columns together, as far as their neighbours allow.
 */

import type { Tie, Vertex } from "./order";
import { sortTopologically } from "./rank";

const BOX_GAP = 22;
const LINE_GAP = 12;
const ROUNDS = 24;

/** Asks that a column lie `distance` to the right of another. */
interface Bond {
  column: number;
  distance: number;
}

interface Column {
  /** Columns that it must clear. */
  left: Bond[];
  right: Bond[];
  pulls: Bond[];
}

/** Until the last step, a vertex's `x` counts from its column's. */
export function placeRows(rows: Vertex[][]): void {
  const columnOf = new Map<Vertex, number>();
  const columns: Column[] = [];
  for (const [rank, row] of rows.entries()) {
    for (const { upper, lower, upperOffset, lowerOffset } of straightTies(rows[rank - 1] ?? [], row, rank)) {
      columnOf.set(lower, columnOf.get(upper)!);
      lower.x = upper.x + upperOffset - lowerOffset;
    }
    for (const vertex of row) {
      if (vertex.first < rank || columnOf.has(vertex)) continue;
      columnOf.set(vertex, columns.push({ left: [], right: [], pulls: [] }) - 1);
    }
  }
  separate(rows, columns, columnOf);
  attract(columns, columnOf);
  const x = settle(columns);
  for (const [vertex, column] of columnOf) vertex.x += x[column]!;
}

/** The most important ties into a row that cross neither each other nor a passing trunk. */
function straightTies(above: Vertex[], row: Vertex[], rank: number): Tie[] {
  const number = (vertices: Vertex[], passes: (vertex: Vertex) => boolean) => {
    let trunks = 0;
    for (let position = 0; position < vertices.length; position++) {
      const vertex = vertices[position]!;
      if (passes(vertex)) trunks++;
      vertex.position = position;
      vertex.key = trunks;
    }
  };
  number(above, (vertex) => vertex.last >= rank);
  number(row, (vertex) => vertex.first < rank);
  const candidates = row
    .filter((vertex) => vertex.first === rank)
    .flatMap((vertex) => vertex.above)
    .filter((tie) => tie.upper.last < rank && tie.upper.key === tie.lower.key);
  const chosen: Tie[] = [];
  for (const tie of candidates.sort((a, b) => b.priority - a.priority)) {
    const isParallel = ({ upper, lower }: Tie) =>
      (upper.position - tie.upper.position) * (lower.position - tie.lower.position) > 0;
    if (chosen.every(isParallel)) chosen.push(tie);
  }
  return chosen;
}

function separate(rows: Vertex[][], columns: Column[], columnOf: Map<Vertex, number>): void {
  const lastNeighbour = new Map<Vertex, Vertex>();
  for (const row of rows) {
    for (let position = 1; position < row.length; position++) {
      const [left, right] = [row[position - 1]!, row[position]!];
      if (lastNeighbour.get(right) === left) continue;
      lastNeighbour.set(right, left);
      const gap = left.width || right.width ? BOX_GAP : LINE_GAP;
      const distance = left.x - right.x + (left.width + right.width) / 2 + gap;
      columns[columnOf.get(right)!]!.left.push({ column: columnOf.get(left)!, distance });
      columns[columnOf.get(left)!]!.right.push({ column: columnOf.get(right)!, distance: -distance });
    }
  }
}

function attract(columns: Column[], columnOf: Map<Vertex, number>): void {
  for (const [vertex, lower] of columnOf) {
    for (const tie of vertex.above) {
      const upper = columnOf.get(tie.upper)!;
      if (upper === lower) continue;
      const distance = tie.upper.x + tie.upperOffset - vertex.x - tie.lowerOffset;
      columns[lower]!.pulls.push({ column: upper, distance });
      columns[upper]!.pulls.push({ column: lower, distance: -distance });
    }
  }
}

/** Overlaps are pushed out once to the right and once to the left. Both leave room for all, so their mean does too. */
function settle(columns: Column[]): Float64Array {
  const rightwards = sortTopologically(columns.map(({ right }) => right.map((bond) => bond.column)));
  const leftwards = rightwards.toReversed();
  const x = new Float64Array(columns.length);
  const pushed = (order: number[], side: "left" | "right", further: (a: number, b: number) => number) => {
    const result = x.slice();
    for (const index of order) {
      for (const { column, distance } of columns[index]![side]) {
        result[index] = further(result[index]!, result[column]! + distance);
      }
    }
    return result;
  };
  const wish = (index: number) => {
    const { pulls } = columns[index]!;
    return pulls.length ? pulls.reduce((sum, pull) => sum + x[pull.column]! + pull.distance, 0) / pulls.length : 0;
  };
  for (let round = 0; round < ROUNDS; round++) {
    for (const index of rightwards) x[index] = (x[index]! + wish(index)) / 2;
    const [high, low] = [pushed(rightwards, "left", Math.max), pushed(leftwards, "right", Math.min)];
    for (const index of rightwards) x[index] = (high[index]! + low[index]!) / 2;
  }
  // Pushing leaves slack, which each column now takes up alone.
  for (let round = 0; round < ROUNDS; round++) {
    for (const index of round % 2 ? rightwards : leftwards) {
      let at = wish(index);
      for (const { column, distance } of columns[index]!.left) at = Math.max(at, x[column]! + distance);
      for (const { column, distance } of columns[index]!.right) at = Math.min(at, x[column]! + distance);
      x[index] = at;
    }
  }
  return x;
}

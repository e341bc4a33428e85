/** Order each rank from left to right, with few crossings. */

/** A box, a port, or a trunk: one straight line that carries a tensor down through many ranks. */
export interface Vertex {
  first: number;
  last: number;
  width: number;
  /** Ties to the rank before `first`, and to the one after `last`. */
  above: Tie[];
  below: Tie[];
  /** Its position in the row that was numbered last, and its sort key in the row being ordered. */
  position: number;
  key: number;
  /** Of its middle. */
  x: number;
}

/** Joins neighbouring ranks. Offsets count from a vertex's middle. */
export interface Tie {
  upper: Vertex;
  lower: Vertex;
  upperOffset: number;
  lowerOffset: number;
  /** Which ties to straighten first. */
  priority: number;
}

/** The last sweep goes down, so that nothing crosses a plain chain. */
const SWEEPS = ["down", "up", "down", "up", "down"] as const;

export function orderRows(vertices: Vertex[], ranks: number): Vertex[][] {
  const rows = Array.from({ length: ranks }, (): Vertex[] => []);
  for (const vertex of vertices) {
    for (let rank = vertex.first; rank <= vertex.last; rank++) rows[rank]!.push(vertex);
  }
  for (const direction of SWEEPS) {
    for (let step = 0; step < ranks; step++) {
      const rank = direction === "down" ? step : ranks - 1 - step;
      sortRow(rows[rank]!, rank, direction === "down");
    }
  }
  return rows;
}

/** A trunk that passes through keeps its place, so trunks never cross. A vertex with no ties follows its neighbour. */
function sortRow(row: Vertex[], rank: number, down: boolean): void {
  let key = -1;
  for (const vertex of row) {
    const ties = down ? vertex.above : vertex.below;
    if (rank !== (down ? vertex.first : vertex.last)) key = vertex.position;
    else if (ties.length) key = barycentre(ties, down);
    vertex.key = key;
  }
  row.sort((a, b) => a.key - b.key);
  for (let position = 0; position < row.length; position++) row[position]!.position = position;
}

function barycentre(ties: Tie[], down: boolean): number {
  let sum = 0;
  for (const tie of ties) {
    const other = down ? tie.upper : tie.lower;
    sum += other.position + (down ? tie.upperOffset : tie.lowerOffset) / (other.width + 1);
  }
  return sum / ties.length;
}

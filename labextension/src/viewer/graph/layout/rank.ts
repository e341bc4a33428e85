/** Give each vertex a rank, so that links point down. Vertices are numbered in running order. */

export interface Arc {
  from: number;
  to: number;
}

export interface Ranking {
  rank: Int32Array;
  /** The number of vertices on the longest path through each. */
  spine: Int32Array;
}

/** Each vertex sits just above its first reader, which keeps side computations next to their use. */
export function rankVertices(count: number, arcs: Arc[]): Ranking {
  const readers = Array.from({ length: count }, (): number[] => []);
  for (const { from, to } of arcs) readers[from]!.push(to);
  const order = sortTopologically(readers);
  const turn = new Int32Array(count);
  for (const [index, vertex] of order.entries()) turn[vertex] = index;
  const forward = readers.map((targets, vertex) => targets.filter((target) => turn[target]! > turn[vertex]!));

  const depth = new Int32Array(count);
  for (const vertex of order) {
    for (const reader of forward[vertex]!) depth[reader] = Math.max(depth[reader]!, depth[vertex]! + 1);
  }
  const rank = depth.slice();
  const height = new Int32Array(count);
  for (const vertex of order.reverse()) {
    let first = Infinity;
    for (const reader of forward[vertex]!) {
      first = Math.min(first, rank[reader]!);
      height[vertex] = Math.max(height[vertex]!, height[reader]! + 1);
    }
    if (first < Infinity) rank[vertex] = first - 1;
  }
  return { rank, spine: depth.map((above, vertex) => above + height[vertex]! + 1) };
}

/** Collapsed modules can form cycles. Where one stalls the sort, whatever runs first goes first. */
export function sortTopologically(readers: number[][]): number[] {
  const waiting = new Int32Array(readers.length);
  for (const targets of readers) for (const target of targets) waiting[target]!++;
  const order = [...readers.keys()].filter((vertex) => waiting[vertex] === 0);
  let earliest = 0;
  for (let next = 0; next < readers.length; next++) {
    if (next === order.length) {
      while (waiting[earliest]! <= 0) earliest++;
      waiting[earliest] = 0;
      order.push(earliest);
    }
    for (const reader of readers[order[next]!]!) if (--waiting[reader]! === 0) order.push(reader);
  }
  return order;
}

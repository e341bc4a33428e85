/** Lay out the children of one group in ranks, top to bottom, and route the links between them. */

import { orderRows, type Vertex } from "./order";
import { placeRows } from "./place";
import { type Arc, rankVertices } from "./rank";

export const HEADER = 28;
const PADDING = 14;
const RANK_GAP = 30;
const BORDER_GAP = 18;
const MOST_EXTRA_GAP = 50;
const CHAIN_PRIORITY = 1e9;

/** A port is where a link crosses the group's top or bottom border. */
export interface Member {
  kind: "box" | "entry" | "exit";
  width: number;
  height: number;
}

/** Links of one `net` have one source, and share a trunk. Offsets count from a member's middle. */
export interface Link extends Arc {
  net: number;
  fromOffset: number;
  toOffset: number;
}

export interface Level {
  width: number;
  height: number;
  /** The middle of each member's top side. */
  x: number[];
  y: number[];
  /** For each link: x, y, x, y and so on. Lines bend only between ranks, so they cross no box. */
  routes: number[][];
}

interface Band {
  top: number;
  bottom: number;
}

export function layOutLevel(members: Member[], links: Link[], leastWidth: number): Level {
  const inner = links.filter(({ from, to }) => members[from]!.kind === "box" && members[to]!.kind === "box");
  const { rank, spine } = rankVertices(members.length, inner);
  const exitRank = rank.reduce((a, b) => Math.max(a, b), 0) + 2;
  const vertices = members.map(({ kind, width }, index) => {
    const at = { entry: 0, box: rank[index]! + 1, exit: exitRank }[kind];
    return newVertex(at, at, width);
  });
  const trunks = tieUp(vertices, links, spine);
  const all = [...vertices, ...new Set(trunks.filter((trunk) => trunk !== null))];
  const rows = orderRows(all, exitRank + 1);
  placeRows(rows);
  const width = centre(all, leastWidth);
  const bands = stack(members, vertices, rows);
  const height = bands[exitRank]!.top;

  const y = vertices.map((vertex) => (vertex.first ? bands[vertex.first]!.top : 0));
  const routes = links.map((link, index) => {
    const [from, to, trunk] = [vertices[link.from]!, vertices[link.to]!, trunks[index]];
    const [startX, endX] = [from.x + link.fromOffset, to.x + link.toOffset];
    const [leave, arrive] = [bands[from.last]!.bottom, bands[to.first]!.top];
    const start = [startX, y[link.from]! + members[link.from]!.height, startX, leave];
    if (!trunk) return [...start, endX, arrive];
    if (from.last < to.first) {
      return [...start, trunk.x, bands[trunk.first]!.top, trunk.x, bands[to.first - 1]!.bottom, endX, arrive];
    }
    const [under, over] = [leave + BORDER_GAP / 2, arrive - BORDER_GAP / 1.5];
    return [...start, startX, under, trunk.x, under, trunk.x, over, endX, over, endX, arrive];
  });
  return { width, height, x: vertices.map((vertex) => vertex.x), y, routes };
}

function newVertex(first: number, last: number, width = 0): Vertex {
  return { first, last, width, above: [], below: [], position: 0, key: 0, x: 0 };
}

/** Returns each link's trunk, if it needs one. A link that runs back up a cycle has a loose one to itself. */
function tieUp(vertices: Vertex[], links: Link[], spine: Int32Array): (Vertex | null)[] {
  const tie = (upper: Vertex, upperOffset: number, lower: Vertex, lowerOffset: number, priority: number) => {
    const made = { upper, upperOffset, lower, lowerOffset, priority };
    lower.above.push(made);
    // A branch that leaves a trunk halfway has no say in where the trunk ends.
    if (upper.last === lower.first - 1) upper.below.push(made);
  };
  const reach = new Map<number, number>();
  for (const { net, to } of links) reach.set(net, Math.max(reach.get(net) ?? 0, vertices[to]!.first - 1));

  const shared = new Map<number, Vertex>();
  const trunks = links.map((link) => {
    const [from, to] = [vertices[link.from]!, vertices[link.to]!];
    if (to.first <= from.last) return newVertex(to.first, from.last);
    if (to.first === from.last + 1) {
      tie(from, link.fromOffset, to, link.toOffset, Math.min(spine[link.from]!, spine[link.to]!));
      return null;
    }
    let trunk = shared.get(link.net);
    if (!trunk) {
      trunk = newVertex(from.last + 1, reach.get(link.net)!);
      shared.set(link.net, trunk);
      tie(from, link.fromOffset, trunk, 0, 0);
    }
    tie(trunk, 0, to, link.toOffset, 0);
    return trunk;
  });
  for (const { below } of vertices) {
    if (below.length === 1 && below[0]!.lower.above.length === 1) below[0]!.priority += CHAIN_PRIORITY;
  }
  return trunks;
}

/** Moves the vertices into a frame that starts at 0, and returns its width. */
function centre(vertices: Vertex[], leastWidth: number): number {
  if (!vertices.length) return leastWidth;
  const left = vertices.reduce((least, { x, width }) => Math.min(least, x - width / 2), Infinity);
  const right = vertices.reduce((most, { x, width }) => Math.max(most, x + width / 2), -Infinity);
  const width = Math.max(leastWidth, right - left + 2 * PADDING);
  for (const vertex of vertices) vertex.x += (width - left - right) / 2;
  return width;
}

/** A gap that lines cross at a flat angle is made taller, to keep them apart. */
function stack(members: Member[], vertices: Vertex[], rows: Vertex[][]): Band[] {
  const heights = rows.map(() => 0);
  for (const [index, { first }] of vertices.entries()) {
    heights[first] = Math.max(heights[first]!, members[index]!.height);
  }
  const bands = [{ top: 0, bottom: HEADER }];
  for (let rank = 1; rank < rows.length; rank++) {
    let run = 0;
    for (const vertex of rows[rank]!) {
      if (vertex.first < rank) continue;
      for (const { upper, upperOffset, lowerOffset } of vertex.above) {
        run = Math.max(run, Math.abs(upper.x + upperOffset - vertex.x - lowerOffset));
      }
    }
    const gap = rank === 1 || rank === rows.length - 1 ? BORDER_GAP : RANK_GAP;
    const top = bands[rank - 1]!.bottom + gap + Math.min(MOST_EXTRA_GAP, run / 14);
    bands.push({ top, bottom: top + heights[rank]! });
  }
  return bands;
}

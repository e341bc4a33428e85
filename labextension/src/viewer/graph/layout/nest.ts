/**
 * Lay out nested groups, innermost first, so that each is just a large box to the one around it. An edge that crosses
 * a border passes through a port, which all edges from its source share.
 */

import { type Level, type Link, layOutLevel, type Member } from "./level";

/** Box 0 is the whole graph. A parent comes before its children, and siblings are in running order. */
export interface Request {
  parent: Int32Array;
  /** A group grows beyond these to hold its children. */
  width: Float64Array;
  height: Float64Array;
  /** No edge joins a box to itself, or to a group around it. */
  from: Int32Array;
  to: Int32Array;
}

export interface Layout {
  x: Float64Array;
  y: Float64Array;
  width: Float64Array;
  height: Float64Array;
  /** Edge `e` is the x, y pairs of `points` from `starts[e]` up to `starts[e + 1]`. */
  starts: Int32Array;
  points: Float64Array;
}

class Group {
  /** Members are the children, and then the ports. */
  readonly children: number[] = [];
  readonly ports: Member[] = [];
  readonly links: Link[] = [];
  level!: Level;
  private readonly portOfNet = new Map<number, number>();
  private readonly linkByEnds = new Map<string, number>();

  constructor(readonly box: number) {}

  port(net: number, kind: "entry" | "exit"): number {
    if (!this.portOfNet.has(net)) {
      this.portOfNet.set(net, this.children.length + this.ports.length);
      this.ports.push({ kind, width: 0, height: 0 });
    }
    return this.portOfNet.get(net)!;
  }

  link(net: number, from: number, to: number): Hop {
    const ends = `${net} ${to}`;
    if (!this.linkByEnds.has(ends)) {
      this.linkByEnds.set(ends, this.links.push({ net, from, to, fromOffset: 0, toOffset: 0 }) - 1);
    }
    return { group: this, link: this.linkByEnds.get(ends)! };
  }

  portOffset(net: number): number {
    const port = this.portOfNet.get(net);
    return port === undefined ? 0 : this.level.x[port]! - this.level.width / 2;
  }
}

interface Hop {
  group: Group;
  link: number;
}

export function layOut({ parent, width, height, from, to }: Request): Layout {
  const groups = new Map<number, Group>();
  const depth = new Int32Array(parent.length);
  const member = new Int32Array(parent.length);
  for (let box = 1; box < parent.length; box++) {
    const holder = parent[box]!;
    if (!groups.has(holder)) groups.set(holder, new Group(holder));
    member[box] = groups.get(holder)!.children.push(box) - 1;
    depth[box] = depth[holder]! + 1;
  }

  const paths = Array.from(from, (net, edge) => {
    const [leaving, entering]: [Hop[], Hop[]] = [[], []];
    let [source, target] = [net, to[edge]!];
    while (parent[source] !== parent[target]) {
      const leaves = depth[source]! >= depth[target]!;
      const group = groups.get(parent[leaves ? source : target]!)!;
      if (leaves) {
        leaving.push(group.link(net, member[source]!, group.port(net, "exit")));
        source = group.box;
      } else {
        entering.unshift(group.link(net, group.port(net, "entry"), member[target]!));
        target = group.box;
      }
    }
    return [...leaving, groups.get(parent[source]!)!.link(net, member[source]!, member[target]!), ...entering];
  });

  for (const group of [...groups.values()].reverse()) {
    const offset = (index: number, net: number) => groups.get(group.children[index] ?? -1)?.portOffset(net) ?? 0;
    for (const link of group.links) {
      link.fromOffset = offset(link.from, link.net);
      link.toOffset = offset(link.to, link.net);
    }
    const boxes = group.children.map((box): Member => ({ kind: "box", width: width[box]!, height: height[box]! }));
    group.level = layOutLevel([...boxes, ...group.ports], group.links, width[group.box]!);
    width[group.box] = group.level.width;
    height[group.box] = group.level.height;
  }

  const [x, y] = [new Float64Array(parent.length), new Float64Array(parent.length)];
  for (let box = 1; box < parent.length; box++) {
    const { level, box: holder } = groups.get(parent[box]!)!;
    x[box] = x[holder]! + level.x[member[box]!]! - width[box]! / 2;
    y[box] = y[holder]! + level.y[member[box]!]!;
  }
  return { x, y, width, height, ...joinHops(paths, x, y) };
}

function joinHops(paths: Hop[][], x: Float64Array, y: Float64Array): Pick<Layout, "starts" | "points"> {
  const starts = new Int32Array(paths.length + 1);
  const points: number[] = [];
  for (const [edge, hops] of paths.entries()) {
    for (const { group, link } of hops) {
      const route = group.level.routes[link]!;
      for (let at = 0; at < route.length; at += 2) {
        const pointX = x[group.box]! + route[at]!;
        const isInLine = (back: number) => Math.abs(points[points.length - back]! - pointX) < 0.01;
        if (points.length - starts[edge]! >= 4 && isInLine(2) && isInLine(4)) points.length -= 2;
        points.push(pointX, y[group.box]! + route[at + 1]!);
      }
    }
    starts[edge + 1] = points.length;
  }
  return { starts, points: Float64Array.from(points) };
}

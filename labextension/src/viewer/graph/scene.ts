/** The boxes and edges that show when some groups are open, and where the layout put them. */

import type { Maybe } from "../data/types";
import type { Point } from "../parts/Surface";
import type { Rect } from "./camera";
import type { Wire } from "./flow";
import { type Label, labelOf, type Wording } from "./labels";
import { HEADER } from "./layout/level";
import type { Layout, Request } from "./layout/nest";
import { sizeOf } from "./measure";
import { type Box, isGroup, lineage, type Tree } from "./tree";

export interface Figure extends Rect {
  index: number;
  box: Box;
  label: Label;
  isOpen: boolean;
  incoming: Edge[];
  outgoing: Edge[];
}

export interface Edge {
  from: Figure;
  to: Figure;
  wires: Wire[];
  /** x, y, x, y and so on. */
  points: Float64Array;
}

const UNPLACED = new Float64Array();

export class Scene {
  /** Parents first. The first is the whole graph. */
  readonly figures: Figure[] = [];
  readonly edges: Edge[] = [];
  /** A hidden box maps to the closed group that stands for it. */
  private readonly shown = new Map<Box, Figure>();

  constructor(
    readonly tree: Tree,
    open: ReadonlySet<Box>,
    readonly wording: Wording,
  ) {
    for (const box of tree.boxes) {
      const around = box.parent && this.shown.get(box.parent)!;
      this.shown.set(
        box,
        around?.isOpen === false ? around : this.add(box, !around || (isGroup(box) && open.has(box))),
      );
    }
    this.connect();
  }

  get bounds(): Rect {
    return this.figures[0]!;
  }

  figureOf(box: Maybe<Box>): Figure | undefined {
    return box ? this.shown.get(box) : undefined;
  }

  /** An open group is picked by its header. */
  figureAt({ x, y }: Point): Figure | undefined {
    return this.figures.findLast((figure) => {
      const [dx, dy] = [x - figure.x, y - figure.y];
      return (
        figure.index > 0 && dx >= 0 && dx <= figure.width && dy >= 0 && dy <= (figure.isOpen ? HEADER : figure.height)
      );
    });
  }

  request(): Request {
    return {
      parent: Int32Array.from(this.figures, ({ box }) => this.figureOf(box.parent)?.index ?? -1),
      width: Float64Array.from(this.figures, (figure) => figure.width),
      height: Float64Array.from(this.figures, (figure) => figure.height),
      from: Int32Array.from(this.edges, (edge) => edge.from.index),
      to: Int32Array.from(this.edges, (edge) => edge.to.index),
    };
  }

  place({ x, y, width, height, starts, points }: Layout): void {
    for (const [at, figure] of this.figures.entries()) {
      Object.assign(figure, { x: x[at], y: y[at], width: width[at], height: height[at] });
    }
    for (const [at, edge] of this.edges.entries()) {
      edge.points = points.subarray(starts[at], starts[at + 1]);
      spreadArrival(edge);
    }
  }

  private add(box: Box, isOpen: boolean): Figure {
    const label = labelOf(box, this.wording);
    const { width, height } = sizeOf(box, label, isOpen);
    const index = this.figures.length;
    this.figures.push({ index, box, label, isOpen, x: 0, y: 0, width, height, incoming: [], outgoing: [] });
    return this.figures[index]!;
  }

  private connect(): void {
    const byEnds = new Map<number, Edge>();
    for (const [step, box] of this.tree.boxOf) {
      const to = this.shown.get(box)!;
      for (const wire of step.reads) {
        const from = this.shown.get(this.tree.boxOf.get(wire.from)!)!;
        if (from === to || (to.isOpen && isReadWithin(wire, this.tree, box))) continue;
        const ends = from.index * this.figures.length + to.index;
        if (byEnds.get(ends)?.wires.push(wire)) continue;
        const edge = { from, to, wires: [wire], points: UNPLACED };
        byEnds.set(ends, edge);
        this.edges.push(edge);
        from.outgoing.push(edge);
        to.incoming.push(edge);
      }
    }
  }
}

/** An open partition needs no edge of its own from a step that feeds an op in it. */
function isReadWithin({ from }: Wire, tree: Tree, holder: Box): boolean {
  return from.feeds.some(({ to }) => lineage(tree.boxOf.get(to)!).indexOf(holder) > 0);
}

/** Edges from the side land on their own side of a box, so that each arrowhead can be seen. */
function spreadArrival({ points, to }: Edge): void {
  const last = points.length - 2;
  const room = to.width / 2 - 12;
  if (!to.isOpen) points[last]! += Math.max(-room, Math.min(room, (points[last - 2]! - points[last]!) / 5));
}

/** What the view shows first. */

import type { Maybe } from "../data/types";
import type { Costs, Scale } from "./cost";
import type { Figure, Scene } from "./scene";
import { type Box, isGroup, lineage, type Tree } from "./tree";

/** A graph this small is easier to read whole. */
const SMALL_GRAPH = 40;
/** A group with this much of the cost is worth opening, while the boxes stay few. */
const LARGE_SHARE = 0.25;
const BOX_BUDGET = 150;
/** About half the height of a view. */
const SPOT_RADIUS = 300;

export function hottestBox(costs: Costs, scale: Maybe<Scale>): Maybe<Box> {
  const drawn = scale?.ops.filter((op) => costs.homeOf.has(op.op)) ?? [];
  if (!drawn.length) return null;
  const { op } = drawn.reduce((a, b) => (b.share! > a.share! ? b : a));
  const home = costs.homeOf.get(op)!;
  return home.step ? home : costs.boxesOf.get(op)![0]!;
}

/** The way down to the hottest op, and the groups that dominate. With no costs, size stands in for them. */
export function openingGroups({ root, boxes }: Tree, costs: Costs, scale: Maybe<Scale>): Set<Box> {
  const groups = boxes.filter(isGroup);
  if (root.size <= SMALL_GRAPH) return new Set(groups);
  const hottest = hottestBox(costs, scale);
  const open = new Set(hottest ? lineage(hottest).slice(1) : [root]);
  let shown = [...open].reduce((sum, group) => sum + group.children.length, 0);
  for (const group of groups) {
    if (open.has(group) || !open.has(group.parent!)) continue;
    const share = hottest ? (costs.on(scale, group)?.share ?? 0) : group.size / root.size;
    const fits = shown + group.children.length <= BOX_BUDGET;
    if (share < LARGE_SHARE || !(fits || group.size > root.size / 2)) continue;
    open.add(group);
    shown += group.children.length;
  }
  return open;
}

/** The box with the most cost around it. The hottest op can stand alone, far from where most of the time goes. */
export function hottestSpot({ figures, wording: { costs, scale } }: Scene): Maybe<Box> {
  const hot = figures
    .map((figure) => ({ figure, share: figure.isOpen ? 0 : (costs.on(scale, figure.box)?.share ?? 0) }))
    .filter(({ share }) => share > 0)
    .sort((a, b) => b.share - a.share)
    .slice(0, BOX_BUDGET);
  const nearness = (a: Figure, b: Figure) => Math.max(0, 1 - Math.hypot(a.x - b.x, a.y - b.y) / SPOT_RADIUS);
  const heat = hot.map((spot) =>
    hot.reduce((sum, { figure, share }) => sum + share * nearness(spot.figure, figure), 0),
  );
  const [most, hottest] = [Math.max(...heat), hottestBox(costs, scale)];
  const heatAtOp = heat[hot.findIndex(({ figure }) => figure.box === hottest)] ?? 0;
  // An op is a better start than a closed group, unless there is far more to see elsewhere.
  return 3 * heatAtOp >= most ? hottest : hot[heat.indexOf(most)]!.figure.box;
}

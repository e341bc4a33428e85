/** Steps nested in groups: the boxes that the view can show. */

import type { Maybe } from "../data/types";
import type { Step } from "./flow";

export type Grouping = "module" | "processor" | "partition" | "nothing";

/** A step, a group, or both: an If, a Loop or a partition holds other steps. */
export interface Box {
  step: Maybe<Step>;
  /** A group's name within its parent, and in full. */
  name: string;
  fullName: string;
  parent: Maybe<Box>;
  children: Box[];
  /** How many steps it holds, itself included, and the sum of their places in the running order. */
  size: number;
  turns: number;
}

export interface Tree {
  root: Box;
  /** Parents first. */
  boxes: Box[];
  boxOf: Map<Step, Box>;
}

export function buildTree(steps: Step[], grouping: Grouping): Tree {
  const root = newBox(null, "", "");
  const boxOf = new Map(steps.map((step) => [step, newBox(step, step.name, step.name)]));
  const pathOf = PATHS[grouping](steps);
  const groups = new Map<Box, Map<string, Box>>();
  for (const [step, box] of boxOf) {
    let parent = step.holder ? boxOf.get(step.holder)! : root;
    const path = step.kind === "step" ? pathOf(step) : [];
    const outer = step.holder ? pathOf(step.holder) : [];
    const shared = path.findIndex((name, index) => name !== outer[index]);
    for (let index = shared; index >= 0 && index < path.length; index++) {
      const name = path[index]!;
      if (!groups.has(parent)) groups.set(parent, new Map());
      const siblings = groups.get(parent)!;
      if (!siblings.has(name))
        siblings.set(name, adopt(parent, newBox(null, name, path.slice(0, index + 1).join("."))));
      parent = siblings.get(name)!;
    }
    adopt(parent, box);
  }
  mergeOnlyChildren(root, grouping === "module");
  for (const [turn, step] of steps.entries()) {
    for (const box of lineage(boxOf.get(step)!)) {
      box.size++;
      box.turns += turn;
    }
  }
  const boxes = [root];
  for (const box of boxes) {
    for (const child of box.children.sort((a, b) => a.turns / a.size - b.turns / b.size)) boxes.push(child);
  }
  return { root, boxes, boxOf };
}

/** The box, and then each group around it. */
export function lineage(box: Box): Box[] {
  const boxes = [];
  for (let at: Maybe<Box> = box; at; at = at.parent) boxes.push(at);
  return boxes;
}

export const isGroup = (box: Box): boolean => box.children.length > 0;

export function stepsIn(box: Box): Step[] {
  const boxes = [box];
  for (const { children } of boxes) for (const child of children) boxes.push(child);
  return boxes.flatMap(({ step }) => step ?? []);
}

/** `layers.3` is one scope. A list of modules is never called itself, and as a box it would tangle the graph. */
const SCOPE = /[^.]+(\.\d+(?![^.]))?/g;

const PATHS: Record<Grouping, (steps: Step[]) => (step: Step) => string[]> = {
  module: () => (step) => step.module?.match(SCOPE) ?? [],
  processor: () => (step) => (step.device && !step.holder ? [step.device] : []),
  partition: byPartition,
  nothing: () => () => [],
};

/** Steps in no named partition are grouped by unbroken runs on one device. */
function byPartition(steps: Step[]): (step: Step) => string[] {
  const names = new Map<Step, string>();
  const holders = new Set(steps.map((step) => step.holder));
  const runs = new Map<string, number>();
  let device: Maybe<string> = null;
  for (const step of steps) {
    if (step.holder || !step.device) continue;
    if (step.device !== device) runs.set(step.device, (runs.get(step.device) ?? 0) + 1);
    device = step.device;
    if (holders.has(step) && step.family === "Partition") continue; // it is a box already
    names.set(step, step.op?.partition ?? `${device} run ${runs.get(device)}`);
  }
  return (step) => (names.has(step) ? [names.get(step)!] : []);
}

function newBox(step: Maybe<Step>, name: string, fullName: string): Box {
  return { step, name, fullName, parent: null, children: [], size: 0, turns: 0 };
}

function adopt(parent: Box, child: Box): Box {
  child.parent = parent;
  parent.children.push(child);
  return child;
}

/** A module of one child says nothing, whereas a partition of one op does. */
function mergeOnlyChildren(root: Box, merges: boolean): void {
  const boxes = merges ? [root] : [];
  for (const parent of boxes) {
    for (const child of parent.children.splice(0)) {
      let box = child;
      while (!box.step && box.children.length === 1) {
        const only = box.children[0]!;
        if (!only.step) only.name = `${box.name}.${only.name}`;
        box = only;
      }
      boxes.push(adopt(parent, box));
    }
  }
}

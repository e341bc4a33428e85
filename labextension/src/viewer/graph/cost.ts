/** Roll the ops' costs up into boxes. Each op counts once, and only ops of one scale are ever added. */

import type { Maybe, Op } from "../data/types";
import { duration, percent, quantity } from "../data/units";
import { type Box, lineage, type Tree } from "./tree";

/** Ops whose shares can be added and compared: those of one basis, at one level. */
export interface Scale {
  name: string;
  ops: Op[];
  column: "time_us" | "path_cycles" | "cycles";
  isEmulated: boolean;
}

export interface Cost {
  scale: Scale;
  share: number;
  amount: Maybe<number>;
}

const BASES = {
  time: { name: "Time", column: "time_us" },
  path_cycles: { name: "Path cycles", column: "path_cycles" },
  work_cycles: { name: "Cycles", column: "cycles" },
} as const;

/** The scale with the most ops comes first. */
export function scalesOf(ops: Op[]): Scale[] {
  const scales = new Map<string, Scale>();
  for (const op of ops) {
    if (op.share == null || !op.share_basis) continue;
    const { name: basis, column } = BASES[op.share_basis];
    const name = op.parent == null ? basis : `${basis} in ${op.device ?? "partitions"}`;
    if (!scales.has(name)) scales.set(name, { name, column, ops: [], isEmulated: false });
    const scale = scales.get(name)!;
    scale.ops.push(op);
    scale.isEmulated ||= (column === "time_us" ? op.time_basis : op.cycles_basis) === "emulated";
  }
  return [...scales.values()].sort((a, b) => b.ops.length - a.ops.length);
}

export function costText({ scale, share, amount }: Cost): string {
  if (amount === null) return percent(share);
  return `${scale.column === "time_us" ? duration(amount) : `${quantity(amount)} cycles`} · ${percent(share)}`;
}

export class Costs {
  /** The boxes that each op runs: one in the optimized graph, and all that were fused into it in the original. */
  readonly boxesOf = new Map<string, Box[]>();
  /** The one box in which each op is counted. */
  readonly homeOf = new Map<string, Box>();
  private readonly opsOf = new Map<Box, Op[]>();
  private readonly scaleOf = new Map<Op, Scale>();

  constructor(
    tree: Tree,
    ops: Op[],
    readonly scales: Scale[],
  ) {
    for (const scale of scales) for (const op of scale.ops) this.scaleOf.set(op, scale);
    const byNode = new Map<string, Box>();
    for (const [step, box] of tree.boxOf) {
      if (step.op) append(this.boxesOf, step.op.op, box);
      if (step.node) byNode.set(step.name, box);
    }
    const parents = new Set(ops.map((op) => op.parent));
    for (const op of ops) {
      const boxes = this.boxesOf.get(op.op) ?? op.sources.flatMap((node) => byNode.get(node) ?? []);
      if (!boxes.length) continue;
      const home = homeAmong(boxes, op, parents.has(op.op) || op.family === "Partition");
      this.boxesOf.set(op.op, boxes);
      this.homeOf.set(op.op, home);
      for (const box of lineage(home)) append(this.opsOf, box, op);
    }
  }

  /** A fused node shows the op that it is part of, even where that is counted in another box. */
  opsIn(box: Box): Op[] {
    const [counted, own] = [this.opsOf.get(box) ?? [], box.step?.op];
    return own && !counted.includes(own) ? [own, ...counted] : counted;
  }

  isShared({ step }: Box): boolean {
    return step?.op != null && this.boxesOf.get(step.op.op)!.length > 1;
  }

  on(scale: Maybe<Scale>, box: Box): Maybe<Cost> {
    const ops = this.opsIn(box).filter((op) => this.scaleOf.get(op) === scale);
    if (!scale || !ops.length) return null;
    const sum = (column: Scale["column"] | "share") => ops.reduce((total, op) => total + op[column]!, 0);
    const isKnown = ops.every((op) => op[scale.column] != null);
    return { scale, share: sum("share"), amount: isKnown ? sum(scale.column) : null };
  }

  /** The box's cost on every scale that it has one, its own op's first, or else the preferred one. */
  all(box: Box, preferred: Maybe<Scale>): Cost[] {
    const own = box.step?.op && this.scaleOf.get(box.step.op);
    return [...new Set([own, preferred, ...this.scales])].flatMap((scale) => this.on(scale ?? null, box) ?? []);
  }
}

/** An op counts in its own module, as it does in the tables. A partition counts in the group that holds all of it. */
function homeAmong(boxes: Box[], op: Op, isPartition: boolean): Box {
  const own = isPartition ? [] : boxes.filter(({ step }) => step!.module === op.module);
  if (own.length) return own.find(({ step }) => op.op_type?.includes(step!.type)) ?? own[0]!;
  return boxes.reduce((common, box) => {
    const around = lineage(box);
    return lineage(common).find((group) => around.includes(group))!;
  });
}

function append<Key, Value>(lists: Map<Key, Value[]>, key: Key, value: Value): void {
  if (!lists.get(key)?.push(value)) lists.set(key, [value]);
}

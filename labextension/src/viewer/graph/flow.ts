/** The original and the optimized graph in one form: steps, and the tensors that flow between them. */

import type { Fallback, Maybe, Model, ModelNode, Op, RunNode, Tensor } from "../data/types";

export interface Step {
  /** A node or an op, or else one of the model's inputs or outputs. */
  kind: "step" | "input" | "output";
  name: string;
  type: string;
  family: string;
  /** The node of the original model that it is, and the op that runs it. */
  node: Maybe<ModelNode>;
  op: Maybe<Op>;
  module: Maybe<string>;
  device: Maybe<string>;
  /** The If, Loop or partition around it. */
  holder: Maybe<Step>;
  /** The shapes of the constants folded into it. */
  constants: string[];
  fallback: Maybe<Fallback>;
  reads: Wire[];
  feeds: Wire[];
}

export interface Wire {
  from: Step;
  to: Step;
  shape: Maybe<string>;
}

type Row = ModelNode | RunNode;
type Ops = Map<string, Op>;
type Tensors = Map<string, Tensor>;

/** Steps are in running order. */
export function originalFlow(model: Model, ops: Ops, tensors: Tensors): Step[] {
  const fallbacks = new Map(model.fallbacks.map((fallback) => [fallback.node, fallback]));
  const toStep = (node: ModelNode) =>
    newStep(node.node, node, {
      node,
      op: ops.get(node.op ?? "") ?? null,
      module: node.module,
      device: node.device,
      fallback: fallbacks.get(node.node) ?? null,
    });
  return connect(new Map(model.nodes.map((node) => [toStep(node), node])), tensors);
}

export function optimizedFlow(model: Model, ops: Ops, tensors: Tensors): Step[] {
  const fallbacks = new Map(model.fallbacks.map((fallback) => [fallback.node, fallback]));
  const toStep = (row: RunNode) => {
    const op = ops.get(row.op) ?? null;
    const refused = op?.device === "CPU" ? op.sources.find((node) => fallbacks.has(node)) : undefined;
    const fallback = fallbacks.get(refused ?? row.op) ?? null;
    return newStep(row.op, row, { op, module: op?.module ?? null, device: op?.device ?? null, fallback });
  };
  const steps = connect(new Map(model.graph.map((row) => [toStep(row), row])), tensors);
  joinNeighbours(steps);
  return steps;
}

function newStep(name: string, row: Maybe<Row>, known: Partial<Step>): Step {
  return {
    kind: "step",
    name,
    type: row?.op_type ?? name,
    family: row?.family ?? "",
    node: null,
    op: null,
    module: null,
    device: null,
    holder: null,
    constants: [],
    fallback: null,
    reads: [],
    feeds: [],
    ...known,
  };
}

function connect(rows: Map<Step, Row>, tensors: Tensors): Step[] {
  const byName = new Map([...rows.keys()].map((step) => [step.name, step]));
  for (const [step, row] of rows) {
    const holder = byName.get(row.inside ?? ("parent" in row ? row.parent : null) ?? "");
    if (holder && !isWithin(holder, step)) step.holder = holder;
  }
  const constants = foldConstants(rows, tensors);
  const makers = new Makers(rows);
  const pills = (role: "input" | "output") =>
    [...tensors.values()].filter((t) => t.role === role).map((t) => newStep(t.tensor, null, { kind: role }));
  const [inputs, outputs] = [pills("input"), pills("output")];
  for (const input of inputs) makers.add(input, input.name);

  const read = (to: Step, tensor: string) => {
    const from = makers.find(tensor, to.holder);
    const known = tensors.get(tensor)?.shape ?? null;
    const shape = known === "" ? "scalar" : known;
    if (from && !isWithin(to, from) && !isWithin(from, to)) {
      const wire = { from, to, shape };
      from.feeds.push(wire);
      to.reads.push(wire);
    } else if (constants.has(tensor)) to.constants.push(shape ?? "?");
  };
  for (const [step, row] of rows) for (const tensor of row.inputs) if (tensor) read(step, tensor);
  for (const output of outputs) read(output, output.name);
  return [...inputs, ...rows.keys(), ...outputs];
}

/** Removes the rows that only make constants, unless they took time. Returns the names of all constants. */
function foldConstants(rows: Map<Step, Row>, tensors: Tensors): Set<string> {
  const constants = new Set([...tensors.keys()].filter((name) => tensors.get(name)!.role === "constant"));
  const holders = new Set([...rows.keys()].map((step) => step.holder));
  for (const [step, { inputs, outputs }] of rows) {
    const readsConstants = inputs.length > 0 && inputs.every((name) => !name || constants.has(name));
    const isConstant = step.type === "Constant" || (readsConstants && !step.op && !step.type.startsWith("Random"));
    if (!isConstant || holders.has(step) || outputs.some((name) => tensors.get(name)?.role === "output")) continue;
    for (const name of outputs) constants.add(name);
    rows.delete(step);
  }
  return constants;
}

/** Who makes each tensor. Branches and partitions can use the same names, so each has its own scope. */
class Makers {
  private readonly scopes = new Map<Maybe<Step>, Map<string, Step>>();

  constructor(rows: Map<Step, Row>) {
    for (const [step, row] of rows) for (const tensor of row.outputs) this.add(step, tensor);
  }

  add(step: Step, tensor: string): void {
    if (!this.scopes.has(step.holder)) this.scopes.set(step.holder, new Map());
    this.scopes.get(step.holder)!.set(tensor, step);
  }

  /** A partition's output is traced to the op in it that makes it. */
  find(tensor: string, scope: Maybe<Step>): Step | undefined {
    const maker = this.scopes.get(scope)?.get(tensor);
    if (maker) return this.scopes.get(maker)?.get(tensor) ?? maker;
    return scope ? this.find(tensor, scope.holder) : undefined;
  }
}

function isWithin(step: Step, holder: Step): boolean {
  for (let at: Maybe<Step> = step; at; at = at.holder) if (at === holder) return true;
  return false;
}

/** An op that the runtime inserted has no module. It is drawn in that of the op that it follows, or else feeds. */
function joinNeighbours(steps: Step[]): void {
  const holders = new Set(steps.map((step) => step.holder));
  const spansModules = (step: Step) => holders.has(step) || step.family === "Partition";
  const neverRan = (step: Step) => step.holder && !step.op;
  const loose = steps.filter(
    (step) => step.kind === "step" && step.module === null && !spansModules(step) && !neverRan(step),
  );
  for (const step of loose) step.module = step.reads.find(({ from }) => from.module !== null)?.from.module ?? null;
  for (const step of loose.reverse())
    step.module ??= step.feeds.find(({ to }) => to.module !== null)?.to.module ?? null;
}

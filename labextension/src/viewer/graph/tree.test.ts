import { expect, test } from "vitest";
import type { Fallback, ModelNode, Op, RunNode, Tensor } from "../data/types";
import { Costs, scalesOf } from "./cost";
import { optimizedFlow, originalFlow, type Step } from "./flow";
import { labelOf } from "./labels";
import { openingGroups } from "./opening";
import { type Box, buildTree, type Grouping } from "./tree";

const row = (name: string, inputs: string[]) => ({ op_type: "Add", family: "", inside: null, inputs, outputs: [name] });
const node = (name: string, module: string, inputs: string[], more = {}) =>
  ({ ...row(name, inputs), node: name, module, op: null, device: null, ...more }) as ModelNode;
const ran = (name: string, inputs: string[], more = {}) =>
  ({ ...row(name, inputs), op: name, parent: null, ...more }) as RunNode;
const op = (name: string, share: number, more = {}) =>
  ({
    op: name,
    share,
    time_us: 100 * share,
    share_basis: "time",
    parent: null,
    module: null,
    sources: [] as string[],
    ...more,
  }) as Op;
const tensor = (name: string, role: Tensor["role"]) => [name, { tensor: name, role, shape: "2×3" } as Tensor] as const;
const TENSORS = new Map([tensor("x", "input"), tensor("w", "constant")]);

function view(
  rows: { nodes?: ModelNode[]; graph?: RunNode[]; fallbacks?: Fallback[] },
  ops: Op[] = [],
  grouping: Grouping = "module",
) {
  const model = { name: "", nodes: [], graph: [], fallbacks: [], ...rows };
  const steps = (rows.nodes ? originalFlow : optimizedFlow)(model, new Map(ops.map((op) => [op.op, op])), TENSORS);
  const tree = buildTree(steps, grouping);
  const scales = scalesOf(ops);
  const costs = new Costs(tree, ops, scales);
  const box = (name: string) => tree.boxes.find(({ fullName }) => fullName === name)!;
  const figure = (name: string) => labelOf(box(name), { costs, scale: scales[0]!, fullNames: false }).figure;
  return { steps, tree, scales, costs, box, figure };
}

const outline = (box: Box): string =>
  box.name + (box.children.length ? `(${box.children.map(outline).join(" ")})` : "");
const sourcesOf = (step: Step) => step.reads.map((wire) => wire.from.name);

test("constants, and the nodes that only make them, fold into their reader", () => {
  const nodes = [node("c", "", [], { op_type: "Constant" }), node("d", "", ["c", "w"]), node("e", "", ["x", "d", "w"])];
  const { steps } = view({ nodes });
  expect(steps.map((step) => step.name)).toEqual(["x", "e"]);
  expect(steps[1]!.constants).toEqual(["?", "2×3"]);
});

test("a node of constants stays if it took time", () => {
  expect(view({ nodes: [node("d", "", ["w"], { op: "d" })] }, [op("d", 1)]).figure("d")).toBe("100 µs · 100.0 %");
});

test("groups of one child merge away, and a number stays with its list", () => {
  const nodes = [node("a", "net.layer.0.fc", ["x"]), node("b", "net.layer.0", ["a"]), node("c", "head.fc", ["b"])];
  expect(outline(view({ nodes }).tree.root)).toBe("(x net.layer.0(a b) c)");
});

test("a body nests in its holder, and reads from its own branch", () => {
  const branch = (holder: string) => [
    node(holder, "m", ["x"]),
    node(`${holder}1`, "m", ["x"], { inside: holder, outputs: ["t"] }),
    node(`${holder}2`, "m", ["t"], { inside: holder }),
  ];
  const { tree, box } = view({ nodes: [...branch("p"), ...branch("q")] });
  expect(outline(tree.root)).toBe("(x m(p(p1 p2) q(q1 q2)))");
  expect(sourcesOf(box("p2").step!)).toEqual(["p1"]);
});

test("a fused op shows on each of its nodes but counts once, in its own module", () => {
  const nodes = [
    node("a", "one", ["x"], { op: "a" }),
    node("b", "one", ["a"], { op: "f" }),
    node("c", "two", ["b"], { op: "f" }),
    node("d", "two", ["c"], { op: "f" }),
  ];
  const { figure } = view({ nodes }, [op("f", 0.75, { module: "two" }), op("a", 0.25, { module: "one" })]);
  expect([figure("one"), figure("two")]).toEqual(["25 µs · 25.0 %", "75 µs · 75.0 %"]);
  expect(figure("b")).toBe("fused: 75 µs · 75.0 %");
});

test("a partition holds its ops, whose cycles are never added to its time", () => {
  const graph = [
    ran("p", ["x"], { outputs: ["b"] }),
    ran("a", ["x"], { parent: "p" }),
    ran("b", ["a"], { parent: "p" }),
    ran("c", ["b"]),
  ];
  const inner = { parent: "p", share_basis: "work_cycles", time_us: null, cycles: 500 };
  const { tree, costs, scales, box, figure } = view({ graph }, [
    op("p", 0.9),
    op("c", 0.1),
    op("a", 0.5, inner),
    op("b", 0.5, inner),
  ]);
  expect(outline(tree.root)).toBe("(x p(a b) c)");
  expect(scales.map((scale) => costs.on(scale, tree.root)!.amount)).toEqual([100, 1000]);
  expect([figure("p"), figure("a")]).toEqual(["90 µs · 90.0 %", "500 cycles · 50.0 %"]);
  expect(sourcesOf(box("c").step!)).toEqual(["b"]);
});

test("an inserted op joins its neighbour's group", () => {
  const graph = [ran("in", ["x"]), ran("a", ["in"]), ran("out", ["a"])];
  expect(outline(view({ graph }, [op("a", 1, { module: "m" })]).tree.root)).toBe("(x m(in a out))");
});

test("a partition's time goes to no neighbour's module", () => {
  const graph = [ran("a", ["x"]), ran("p", ["a"], { family: "Partition" })];
  expect(outline(view({ graph }, [op("p", 0.9), op("a", 0.1, { module: "m" })]).tree.root)).toBe("(x a p)");
});

test("a node left on the CPU gives its reason, and marks the group around it", () => {
  const nodes = [node("a", "m", ["x"]), node("b", "m", ["a"])];
  const { box, costs } = view({ nodes, fallbacks: [{ node: "b", reason: "No Erf" } as Fallback] });
  const warning = (name: string) => labelOf(box(name), { costs, scale: null, fullNames: false }).warning;
  expect(["a", "b", "m"].map(warning)).toEqual(["", "⚠ No Erf", "⚠ 1 left on the CPU"]);
});

test("ops in no partition are grouped by runs on a device", () => {
  const graph = [ran("a", ["x"]), ran("b", ["a"]), ran("c", ["b"])];
  const ops = [op("a", 0.2, { device: "CPU" }), op("b", 0.4, { device: "GPU" }), op("c", 0.4, { device: "CPU" })];
  expect(outline(view({ graph }, ops, "partition").tree.root)).toBe("(x CPU run 1(a) GPU run 1(b) CPU run 2(c))");
});

test("a large graph opens down to its hottest op and no further", () => {
  const graph = Array.from({ length: 60 }, (_, at) => ran(`n${at}`, [`n${at - 1}`]));
  const ops = graph.map((row, at) => op(row.op, at === 33 ? 0.41 : 0.01, { module: `layer.${Math.floor(at / 10)}` }));
  const { tree, costs, scales } = view({ graph }, ops);
  expect([...openingGroups(tree, costs, scales[0]!)].map((group) => group.name)).toEqual(["layer.3", ""]);
});

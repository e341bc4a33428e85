/** What the panel says of a vertex of either graph: its ports, its attributes and its text. */

import type { Maybe, ModelNode, RunNode, Tensor } from "../data/types";

export type Vertex = ModelNode | RunNode;

export interface Port<V extends Vertex = Vertex> {
  tensor: string;
  /** Such as "float 1×16×384 · constant". */
  type: string;
  bytes: Maybe<number>;
  /** The producer of an input, or the consumers of an output. */
  peers: V[];
}

export type Side = "inputs" | "outputs";

const typeText = (dtype: Maybe<string> | undefined, shape: Maybe<string> | undefined) =>
  [dtype, shape === "" ? "scalar" : shape].filter(Boolean).join(" ");

export function portsOf<V extends Vertex>(vertex: V, side: Side, graph: V[], tensors: Map<string, Tensor>): Port<V>[] {
  const other = side === "inputs" ? "outputs" : "inputs";
  return vertex[side].filter(Boolean).map((name) => {
    const tensor = tensors.get(name);
    const role = tensor?.role === "activation" ? null : tensor?.role;
    return {
      tensor: name,
      type: [typeText(tensor?.dtype, tensor?.shape), role].filter(Boolean).join(" · "),
      bytes: tensor?.bytes ?? null,
      peers: graph.filter((peer) => peer[other].includes(name)),
    };
  });
}

/** With no graph, all that is known is text such as `float[1,16] int64[]`. */
export function portsOfShapes(shapes: Maybe<string>): Port[] {
  const unnamed = { tensor: "", bytes: null, peers: [] };
  const found = [...(shapes ?? "").matchAll(/(\w+)\[([^\]]*)\]/g)];
  if (shapes && found.length === 0) return [{ ...unnamed, type: shapes }];
  return found.map(([, dtype, dims]) => ({ ...unnamed, type: typeText(dtype, dims!.replaceAll(",", "×")) }));
}

export function attributesOf({ attributes }: Vertex): [name: string, value: string][] {
  return Object.entries(JSON.parse(attributes || "{}")).map(([name, value]) => [name, literal(value)]);
}

function literal(value: unknown): string {
  if (Array.isArray(value)) return `[${value.map(literal).join(", ")}]`;
  return value === "…" ? value : JSON.stringify(value);
}

/** Such as `y = Conv <strides = [2, 2]> (x, w)`. */
export function onnxText(vertex: Vertex): string {
  const domain = "domain" in vertex && vertex.domain ? `${vertex.domain}.` : "";
  const attributes = attributesOf(vertex).map(([name, value]) => `${name} = ${value}`);
  const call = `${domain}${vertex.op_type ?? "?"}${attributes.length ? ` <${attributes.join(", ")}>` : ""}`;
  return `${vertex.outputs.map(identifier).join(", ")} = ${call} (${vertex.inputs.map(identifier).join(", ")})`;
}

const identifier = (name: string) => (/^[A-Za-z_]\w*$/.test(name) ? name : JSON.stringify(name));

import { expect, test } from "vitest";
import type { RunNode } from "../data/types";
import { onnxText, portsOf, portsOfShapes } from "./ports";

const vertex = (op_type: string, inputs: string[], outputs: string[], attributes = "{}") =>
  ({ op: op_type, op_type, inputs, outputs, attributes }) as RunNode;

test("a node reads as ONNX text", () => {
  const conv = vertex("Conv", ["x", "a/w"], ["y"], '{"strides": [2, 2], "auto_pad": "VALID"}');
  expect(onnxText(conv)).toBe('y = Conv <strides = [2, 2], auto_pad = "VALID"> (x, "a/w")');
});

test("an absent optional tensor is no port", () => {
  const graph = [vertex("Split", [], ["x", ""]), vertex("Clip", ["x", ""], ["y"])];
  expect(portsOf(graph[1]!, "inputs", graph, new Map())).toMatchObject([{ tensor: "x", peers: [graph[0]] }]);
});

test("shapes stand in for a graph", () => {
  expect(portsOfShapes("float[1,16] int64[]").map((port) => port.type)).toEqual(["float 1×16", "int64 scalar"]);
});

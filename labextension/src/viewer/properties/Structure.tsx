/** Where an op or node sits in its graph, and what it was made from. */

import type { ModelNode, Op } from "../data/types";
import { count, size } from "../data/units";
import { type Store, useStore } from "../store";
import { Facts, Link, List, Section } from "./parts";
import { attributesOf, onnxText, portsOf, portsOfShapes, type Side, type Vertex } from "./ports";

const nameOf = (vertex: Vertex) => ("node" in vertex ? vertex.node : vertex.op);

function VertexLink({ vertex, mark = "" }: { vertex: Vertex; mark?: string }) {
  const store = useStore();
  const open = () => store.select(vertex.op == null ? [] : [vertex.op], "node" in vertex ? vertex.node : null);
  return (
    <div class="qp-entry">
      {mark && <span class="qp-muted">{mark}</span>}
      <Link text={nameOf(vertex)} onClick={open} />
      <span class="qp-muted qp-entry-end">{vertex.op_type}</span>
    </div>
  );
}

function findPorts(store: Store, side: Side, vertex?: Vertex, op?: Op) {
  if (!vertex) return portsOfShapes((side === "inputs" ? op?.input_shapes : op?.output_shapes) ?? null);
  const [{ nodes, graph }, { original, optimized }] = [store.workload.value.model, store.tensors.value];
  return "node" in vertex ? portsOf(vertex, side, nodes, original) : portsOf(vertex, side, graph, optimized);
}

export function Ports({ side, vertex, op }: { side: Side; vertex?: Vertex; op?: Op }) {
  const ports: ReturnType<typeof portsOfShapes> = findPorts(useStore(), side, vertex, op);
  if (ports.length === 0) return null;
  const [title, mark] = side === "inputs" ? ["Inputs", "from"] : ["Outputs", "to"];
  return (
    <Section title={title}>
      <List
        items={ports}
        first={8}
        show={({ tensor, type, bytes, peers }) => (
          <div class="qp-port">
            <div class="qp-entry">
              <b>{type || "unknown type"}</b>
              {bytes != null && <span class="qp-muted qp-entry-end">{size(bytes)}</span>}
            </div>
            <div class="qp-muted qp-path" title={tensor}>
              <bdi>{tensor}</bdi>
            </div>
            <List items={peers} first={3} show={(peer) => <VertexLink vertex={peer} mark={mark} />} />
          </div>
        )}
      />
    </Section>
  );
}

export function Attributes({ vertex }: { vertex: Vertex }) {
  return <Facts title="Attributes" facts={attributesOf(vertex)} />;
}

export function Sources({ op }: { op: Op }) {
  const nodes = useStore().nodesByName.value;
  if (!op.sources?.length) return null;
  const show = (name: string) => (nodes.has(name) ? <VertexLink vertex={nodes.get(name)!} /> : name);
  return (
    <Section title={op.sources.length > 1 ? `Fused from ${count(op.sources.length)} nodes` : "Node of the model"}>
      <List items={op.sources} first={8} show={show} />
    </Section>
  );
}

export function Fallbacks({ nodes }: { nodes: ModelNode[] }) {
  const names = new Set(nodes.map((node) => node.node));
  const fallbacks = useStore().workload.value.model.fallbacks.filter(({ node }) => names.has(node));
  if (fallbacks.length === 0) return null;
  return (
    <Section title="Why it ran on the CPU">
      <List
        items={fallbacks}
        first={3}
        show={({ reason, stage, advice }) => (
          <div class="qp-fallback">
            <p>
              {reason ?? "The provider gave no reason."} <span class="qp-muted">{stage}</span>
            </p>
            <p class="qp-muted">{advice}</p>
          </div>
        )}
      />
    </Section>
  );
}

export function Code({ vertex, nodes }: { vertex?: Vertex; nodes: ModelNode[] }) {
  const sources = [...new Set(nodes.flatMap((node) => node.source || []))];
  if (!vertex && sources.length === 0) return null;
  return (
    <Section title="Code">
      <List items={sources} first={2} show={(source) => <pre>{source}</pre>} />
      {vertex && <pre>{onnxText(vertex)}</pre>}
    </Section>
  );
}

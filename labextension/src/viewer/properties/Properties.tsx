/** The side panel: all that is known of the selection. */

import { useErrorBoundary } from "preact/hooks";
import type { ModelNode, Op } from "../data/types";
import { count, duration, percent, quantity, size } from "../data/units";
import { exact } from "../operators/columns";
import { basisOf, countOps, levelsOf, shareName, totalsOf } from "../operators/levels";
import { type Store, useStore } from "../store";
import { familyColour } from "../theme";
import { Distribution } from "./Distribution";
import { type Fact, Facts, Link, List, Section } from "./parts";
import { Attributes, Code, Fallbacks, Ports, Sources } from "./Structure";

export function Properties() {
  const { selection, node } = useStore();
  // A new key starts a new selection at the top, with its lists short again.
  const key = `${node.value} ${selection.value[0]} ${selection.value.length}`;
  return (
    <aside class="qp-properties" aria-label="Properties">
      <div class="qp-properties-track">
        <div key={key} class="qp-properties-content">
          <Content />
        </div>
      </div>
    </aside>
  );
}

function Content() {
  const store = useStore();
  const [error] = useErrorBoundary();
  if (error) return <p role="alert">These properties cannot be shown, as the report's data is damaged.</p>;
  const names = store.selection.value;
  const node = store.node.value == null ? undefined : store.nodesByName.value.get(store.node.value);
  if (node) return <One name={node.op} node={node} />;
  if (names.length === 1) return <One name={names[0]!} />;
  if (names.length > 1) return <Several ops={store.ops.value.filter((op) => store.selected.value.has(op.op))} />;
  return <p class="qp-muted qp-properties-hint">Select an op in a table, a chart, the graph or the timeline.</p>;
}

/** An op, or a node of the model with the op that computes it. */
function One({ name, node }: { name: string | null; node?: ModelNode }) {
  const store = useStore();
  const op = name == null ? undefined : store.opsByName.value.get(name);
  const vertex = node ?? store.workload.value.model.graph.find((vertex) => vertex.op === name);
  const nodes = node ? [node] : (op?.sources ?? []).flatMap((source) => store.nodesByName.value.get(source) ?? []);
  const { module, device } = node ?? op ?? {};
  const { op_type, family } = node ?? op ?? vertex ?? {};
  const badges = [
    node?.fate,
    op?.inserted && "inserted",
    op?.critical && "critical path",
    op?.bound && `${op.bound} bound`,
  ];
  const identity: Fact[] = [
    ["Module", module],
    ["Device", device],
    ["Partition", op?.partition],
    ["Inside", op?.parent ?? op?.inside],
    ["Parameters", node?.parameters ? quantity(node.parameters) : null],
  ];
  return (
    <>
      <header>
        <h3>
          <i style={{ background: familyColour(family ?? "") }} />
          {op_type ?? "Unknown type"}
        </h3>
        <p>{node?.node ?? name}</p>
        <p class="qp-badges">{badges.map((badge) => badge && <span key={badge}>{badge}</span>)}</p>
        <Facts facts={identity} />
      </header>
      <Fallbacks nodes={nodes} />
      {node && op && (
        <Section title={op.sources.length > 1 ? "Figures are for the whole fused op" : "Runs as"}>
          <OpLink op={op} />
        </Section>
      )}
      {op ? <Figures op={op} /> : <p class="qp-muted">No time was recorded for it.</p>}
      <Ports side="inputs" vertex={vertex} op={op} />
      <Ports side="outputs" vertex={vertex} op={op} />
      {vertex && <Attributes vertex={vertex} />}
      {op && (!node || op.sources.length > 1) && <Sources op={op} />}
      <Code vertex={vertex} nodes={nodes} />
    </>
  );
}

/** `ops` are of one level. */
function costsOf(ops: Op[], store: Store): Fact[] {
  const totals = totalsOf(ops);
  const cycles = basisOf(ops, "cycles", store.clock.value);
  return [
    ["Time", duration(totals.time_us), basisOf(ops, "time", store.clock.value)],
    ["Cycles", quantity(totals.cycles), cycles],
    ["Path cycles", quantity(totals.path_cycles), cycles],
    ["Share", percent(totals.share), shareName(ops[0]!).replace("share ", "")],
    ["Executions", totals.executions === ops.length ? null : count(totals.executions)],
  ];
}

function Figures({ op }: { op: Op }) {
  const store = useStore();
  const { scope, extra_columns } = store.workload.value;
  const rate = (value: number | null, unit: string) => (value == null ? null : `at ${quantity(value)} ${unit}`);
  const change: Fact = ["b / a", op.change == null ? null : `${op.change.toFixed(2)}×`, "for its group"];
  const work: Fact[] = [
    ["MACs", quantity(op.macs), op.macs ? rate(op.gmacs_per_s, "GMAC/s") : null],
    ["Bytes", size(op.bytes), rate(op.gb_per_s, "GB/s")],
    ["Efficiency", percent(op.efficiency)],
    ["Wasted", duration(op.wasted_us)],
  ];
  const extra = (value: unknown) => (typeof value === "number" ? exact(value) : value?.toString());
  return (
    <>
      <Facts title={`Timing ${scope}`} facts={[...costsOf([op], store), change]}>
        <Distribution op={op} />
      </Facts>
      <Facts title="Work" facts={work} />
      <Facts title="Also recorded" facts={extra_columns.map((column) => [column, extra(op[column])])} />
    </>
  );
}

function Several({ ops }: { ops: Op[] }) {
  const store = useStore();
  return (
    <>
      <header>
        <h3>{countOps(ops.length)}</h3>
        <p class="qp-muted">Totals {store.workload.value.scope}</p>
      </header>
      {levelsOf(ops).map(({ title, ops }) => {
        const { macs, bytes } = totalsOf(ops);
        return (
          <Section key={title} title={title}>
            <Facts facts={[...costsOf(ops, store), ["MACs", quantity(macs)], ["Bytes", size(bytes)]]} />
            <List items={ops} first={15} show={(op) => <OpLink op={op} />} />
          </Section>
        );
      })}
    </>
  );
}

function OpLink({ op }: { op: Op }) {
  const store = useStore();
  return (
    <div class="qp-entry">
      <Link text={op.op} onClick={() => store.select([op.op])} />
      <span class="qp-muted qp-entry-end">{percent(op.share)}</span>
    </div>
  );
}

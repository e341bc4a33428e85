/** The frame of the viewer: tabs, the chooser, the properties panel and the notes. */

import { useSignal } from "@preact/signals";
import type { ComponentChild } from "preact";
import { useErrorBoundary, useId, useLayoutEffect } from "preact/hooks";
import { Graph } from "./graph/Graph";
import { Operators, OpTable } from "./operators/Operators";
import { Blocks } from "./parts/Blocks";
import { PendingContext } from "./parts/busy";
import { Button, Choice, Toggle } from "./parts/controls";
import { Properties } from "./properties/Properties";
import { type Store, useStore } from "./store";
import { Summary } from "./summary/Summary";
import { Timeline } from "./timeline/Timeline";

interface Tab {
  name: string;
  view: () => ComponentChild;
  /** The op table can be shown beneath it. */
  hasTable?: boolean;
}

function tabsOf({ report, workload: { value: workload } }: Store): Tab[] {
  const page = (name: string, blocks: typeof workload.summary): Tab | false =>
    blocks.length > 0 && {
      name,
      view: () => (
        <div class="qp-page">
          <Blocks blocks={blocks} />
        </div>
      ),
    };
  const { model, ops, timelines } = workload;
  const tabs: (Tab | false)[] = [
    ...report.pages.map(({ name, blocks }) => page(name, blocks)),
    workload.tiles.length + workload.summary.length > 0 && { name: "Summary", view: () => <Summary /> },
    ops.length > 0 && { name: "Operators", view: () => <Operators /> },
    model.nodes.length + model.graph.length > 0 && { name: "Graph", view: () => <Graph />, hasTable: ops.length > 0 },
    timelines.length > 0 && { name: "Timeline", view: () => <Timeline />, hasTable: ops.length > 0 },
    page("Partitions", workload.partitions),
    page("Hardware", workload.hardware),
  ];
  return tabs.filter((tab) => tab !== false);
}

export function App({ onExpand }: { onExpand?: () => void }) {
  const store = useStore();
  const id = useId() + useSignal(Math.random().toString(36).slice(2)).value; // a page can hold many viewers
  const { report } = store;
  const tabs = tabsOf(store);
  const current = tabs.find((tab) => tab.name === store.tab.value) ?? tabs[0];
  return (
    <>
      <header class="qp-header">
        <TabList tabs={tabs} current={current} id={id} />
        {report.workloads.length > 1 ? (
          <Choice
            label="Model"
            options={report.workloads.map((workload) => [workload, workload.title] as const)}
            value={store.workload.value}
            onChange={(workload) => store.choose(workload)}
          />
        ) : (
          <b class="qp-title">{store.workload.value.title}</b>
        )}
        {current?.hasTable && <Toggle label="Table" state={store.showTable} />}
        {current && <Toggle label="Properties" state={store.showProperties} />}
        {onExpand && <Button label="Open in a tab" onClick={onExpand} />}
      </header>
      {report.alerts.map((alert) => (
        <p key={alert} class="qp-alert">
          {alert}
        </p>
      ))}
      <div class="qp-body">
        {current && (
          <Panel key={`${current.name} ${report.workloads.indexOf(store.workload.value)}`} tab={current} id={id} />
        )}
        {store.showProperties.value && <Properties />}
      </div>
      <Footer />
    </>
  );
}

function TabList({ tabs, current, id }: { tabs: Tab[]; current: Tab | undefined; id: string }) {
  const store = useStore();
  const open = (tab: Tab) => {
    store.tab.value = tab.name;
  };
  const onKeyDown = (event: KeyboardEvent) => {
    const at = tabs.indexOf(current!);
    const target = { ArrowLeft: at + tabs.length - 1, ArrowRight: at + 1, Home: 0, End: tabs.length - 1 }[event.key];
    if (target === undefined) return;
    event.preventDefault();
    open(tabs[target % tabs.length]!);
    ((event.currentTarget as HTMLElement).children[target % tabs.length] as HTMLElement).focus();
  };
  return (
    <div role="tablist" class="qp-tabs" aria-label="Views" onKeyDown={onKeyDown}>
      {tabs.map((tab) => (
        <button
          key={tab.name}
          type="button"
          role="tab"
          aria-selected={tab === current}
          aria-controls={tab === current ? id : undefined}
          tabIndex={tab === current ? 0 : -1}
          onClick={() => open(tab)}
        >
          {tab.name}
        </button>
      ))}
    </div>
  );
}

function Panel({ tab, id }: { tab: Tab; id: string }) {
  const store = useStore();
  const pending = useSignal(1);
  const [error] = useErrorBoundary();
  useLayoutEffect(() => void pending.value--, []);
  return (
    <div role="tabpanel" id={id} class="qp-panel" aria-label={tab.name} aria-busy={pending.value > 0}>
      {error ? (
        <p role="alert" class="qp-alert">
          This view cannot be drawn, perhaps because the report's data is damaged ({String(error.message)}).
        </p>
      ) : (
        <PendingContext.Provider value={pending}>
          {tab.view()}
          {tab.hasTable && store.showTable.value && (
            <div class="qp-under">
              <OpTable />
            </div>
          )}
        </PendingContext.Provider>
      )}
    </div>
  );
}

function Footer() {
  const { notes, omitted, about } = useStore().report;
  return (
    <footer class="qp-footer">
      {notes.length > 0 && (
        <ul aria-label="Notes">
          {notes.map((note) => (
            <li key={note}>{note}</li>
          ))}
        </ul>
      )}
      <p>{[about, omitted].filter(Boolean).join(" · ")}</p>
    </footer>
  );
}

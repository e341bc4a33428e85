/** `report.widget()`: the viewer, with its selection and chosen workload shared with Python. */

import type { AnyWidget } from "@anywidget/types";
import { effect } from "@preact/signals";
import type { Payload } from "../viewer/data/decode";
import { mountReport } from "../viewer/mount";

type State = { _payload: Payload; _workload: number; selection: string[] };

const same = (a: readonly string[], b: readonly string[]) => a.length === b.length && a.every((op, at) => op === b[at]);

const widget: AnyWidget<State> = {
  async render({ model, el }) {
    el.style.width = "100%";
    const { store, dispose } = await mountReport(el, model.get("_payload"));
    if (!store) return dispose;
    const { workloads } = store.report;
    // Each side's change fires the other's listener, which must not send it back half done.
    let syncing = false;
    const sync = (change: () => void) => {
      if (syncing) return;
      syncing = true;
      change();
      syncing = false;
    };
    const receive = () =>
      sync(() => {
        store.choose(workloads[model.get("_workload")]!);
        if (!same(model.get("selection"), store.selection.peek())) store.select(model.get("selection"));
      });
    receive();
    model.on("change:selection", receive);
    model.on("change:_workload", receive);
    const stopSending = effect(() => {
      const [workload, selection] = [workloads.indexOf(store.workload.value), store.selection.value];
      sync(() => {
        model.set("_workload", workload);
        model.set("selection", [...selection]);
        model.save_changes();
      });
    });
    return () => {
      stopSending();
      dispose();
    };
  },
};

export default widget;

/** The state that all views of one report share. */

import { batch, computed, type Signal, signal } from "@preact/signals";
import { createContext } from "preact";
import { useContext } from "preact/hooks";
import { withClock } from "./data/clock";
import type { Maybe, Report, Workload } from "./data/types";
import type { Theme } from "./theme";

export class Store {
  readonly workload: Signal<Workload>;
  readonly tab = signal<Maybe<string>>(null);
  /** Names of ops. Every view shows and sets this one selection. */
  readonly selection = signal<readonly string[]>([]);
  /** The node of the original model that was picked, if one was. It may have no op. */
  readonly node = signal<Maybe<string>>(null);
  readonly unit = signal<"time" | "cycles">("time");
  /** The clock that the user typed, in MHz. */
  readonly typedClock = signal<Maybe<number>>(null);
  readonly showProperties = signal(false);
  readonly showTable = signal(false);
  private propertiesWereShown = false;

  readonly clock = computed(() => this.typedClock.value ?? this.workload.value.clock_mhz);
  readonly ops = computed(() => {
    const [{ ops }, mhz] = [this.workload.value, this.typedClock.value];
    return mhz ? ops.map((op) => withClock(op, mhz)) : ops;
  });
  readonly opsByName = computed(() => new Map(this.ops.value.map((op) => [op.op, op])));
  readonly nodesByName = computed(() => new Map(this.workload.value.model.nodes.map((node) => [node.node, node])));
  readonly selected = computed(() => new Set(this.selection.value));
  readonly tensors = computed(() => {
    const of = (graph: string) => this.workload.value.tensors.filter((tensor) => tensor.graph === graph);
    const index = (graph: string) => new Map(of(graph).map((tensor) => [tensor.tensor, tensor]));
    return { original: index("original"), optimized: index("optimized") };
  });

  constructor(
    readonly report: Report,
    workload: Workload,
    readonly theme: Signal<Theme>,
  ) {
    this.workload = signal(workload);
    if (workload.ops.length && workload.ops.every((op) => op.time_us == null)) this.unit.value = "cycles";
  }

  /** The first selection opens the properties panel. After that, the panel is the user's to show or hide. */
  select(ops: readonly string[], node: Maybe<string> = null): void {
    batch(() => {
      this.selection.value = ops;
      this.node.value = node;
      if ((ops.length || node) && !this.propertiesWereShown) {
        this.showProperties.value = this.propertiesWereShown = true;
      }
    });
  }

  choose(workload: Workload): void {
    batch(() => {
      if (workload.model !== this.workload.value.model) {
        this.select([]);
        this.typedClock.value = null;
      }
      this.workload.value = workload;
    });
  }
}

export const StoreContext = createContext<Store>(null as never);

export const useStore = (): Store => useContext(StoreContext);

/** What the user chose to look at: a graph, its grouping, its colours and its filters. */

import { computed, signal } from "@preact/signals";
import type { Maybe } from "../data/types";
import type { Store } from "../store";
import { colourChoices } from "./colours";
import { Costs, scalesOf } from "./cost";
import { optimizedFlow, originalFlow, type Step } from "./flow";
import type { Wording } from "./labels";
import { type Box, buildTree, type Grouping } from "./tree";

export type Kind = "Original" | "Optimized" | "Partitioned";

export class Subject {
  readonly kinds: Kind[];
  readonly kind = signal<Kind>("Original");
  readonly grouping = signal<Grouping>("module");
  readonly chosenColour = signal<Maybe<string>>(null);
  readonly partition = signal<Maybe<string>>(null);
  readonly query = signal("");
  readonly fullNames = signal(false);
  readonly showsShapes = signal(true);
  readonly showsPath = signal(false);

  readonly steps = computed(() => {
    const { workload, opsByName, tensors } = this.store;
    const { model } = workload.value;
    return this.kind.value === "Original" || !model.graph.length
      ? originalFlow(model, opsByName.value, tensors.value.original)
      : optimizedFlow(model, opsByName.value, tensors.value.optimized);
  });
  readonly tree = computed(() => buildTree(this.steps.value, this.grouping.value));
  readonly scales = computed(() => scalesOf(this.store.ops.value));
  readonly costs = computed(() => new Costs(this.tree.value, this.store.ops.value, this.scales.value));
  readonly colours = computed(() => colourChoices(this.store.ops.value, this.scales.value));
  readonly colour = computed(
    () => this.colours.value.find((name) => name === this.chosenColour.value) ?? this.colours.value[0]!,
  );
  readonly scale = computed(() => {
    return this.scales.value.find((scale) => scale.name === this.colour.value) ?? this.scales.value[0] ?? null;
  });
  readonly wording = computed(
    (): Wording => ({ costs: this.costs.value, scale: this.scale.value, fullNames: this.fullNames.value }),
  );
  readonly partitions = computed(() => [...new Set(this.store.ops.value.flatMap((op) => op.partition ?? []))].sort());

  readonly matches = computed(() => {
    const query = this.query.value.trim().toLowerCase();
    const has = (text: Maybe<string>) => text?.toLowerCase().includes(query);
    return query ? this.boxesWhere((step) => has(step.name) || has(step.type) || has(step.module)) : [];
  });

  /** The boxes that pass the filters, if any is on. */
  readonly kept = computed(() => {
    const [partition, showsPath] = [this.partition.value, this.showsPath.value];
    if (partition === null && !showsPath) return null;
    return this.boxesWhere(
      ({ op }) => (partition === null || op?.partition === partition) && (!showsPath || op?.critical),
    );
  });

  /** The picked node comes first. */
  readonly selected = computed(() => {
    const node = this.store.node.value;
    const picked = node === null ? [] : this.boxesWhere((step) => step.node?.node === node);
    const { boxesOf, homeOf } = this.costs.value;
    const ofOp = (op: string) =>
      (boxesOf.get(op) ?? []).toSorted((a, b) => +(b === homeOf.get(op)) - +(a === homeOf.get(op)));
    return [...picked, ...this.store.selection.value.flatMap(ofOp)];
  });

  constructor(private readonly store: Store) {
    const { nodes, graph } = store.workload.value.model;
    const isPlaced = graph.length > 0 || nodes.some((node) => node.device !== null);
    const offered = { Original: nodes.length > 0, Optimized: graph.length > 0, Partitioned: isPlaced };
    this.kinds = (Object.keys(offered) as Kind[]).filter((kind) => offered[kind]);
    this.kind.value = graph.length ? "Optimized" : "Original";
  }

  private boxesWhere(test: (step: Step) => unknown): Box[] {
    const { boxOf } = this.tree.value;
    return this.steps.value.filter(test).map((step) => boxOf.get(step)!);
  }
}

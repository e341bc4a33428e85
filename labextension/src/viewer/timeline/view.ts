/** What the timeline shows, and every way to move through it. */

import { batch, computed, type Signal, signal } from "@preact/signals";
import type { Inference, Maybe, Timeline } from "../data/types";
import type { Point, Size } from "../parts/Surface";
import type { Store } from "../store";
import { type Range, within } from "./axis";
import type { Picture } from "./draw";
import { AXIS_HEIGHT, Scene } from "./scene";
import { type Arrangement, arrange, type Bar, type EventBar, eventsOf, type ModuleBar, opNamesOf } from "./tracks";

/** Zooming stops at this share of the whole. */
const CLOSEST = 1e-7;
/** A revealed event is zoomed to at least this many pixels. */
const VISIBLE_WIDTH = 3;

export class View {
  readonly inference: Signal<Inference>;
  readonly partition = signal<Maybe<string>>(null);
  readonly arrangement: Signal<Arrangement>;
  readonly size = signal<Size>({ width: 800, height: 400 });
  readonly hasModules: boolean;
  readonly partitions: string[];
  /** Null shows the whole. */
  private readonly zoomed = signal<Maybe<Range>>(null);
  private readonly scrolled = signal(0);
  /** The event that the arrow keys step from. */
  readonly cursor = signal<Maybe<EventBar>>(null);
  private picked: Maybe<readonly string[]> = null;

  readonly events = computed(() => {
    const events = eventsOf(this.timeline, this.inference.value, this.store.opsByName.value);
    const partition = this.partition.value;
    return partition === null ? events : events.filter((event) => event.op?.partition === partition);
  });
  private readonly tracks = computed(() => arrange(this.events.value, this.timeline.lanes, this.arrangement.value));
  readonly scene = computed(() => new Scene(this.tracks.value, this.inference.value.counters, this.size.value));
  private readonly whole = computed((): Range => {
    const [events, isPart] = [this.events.value, this.partition.value !== null];
    const start = events[0]?.start ?? 0;
    const from = isPart ? start : Math.min(0, start);
    const to = events.reduce(
      (end, event) => Math.max(end, event.end),
      isPart ? from : (this.inference.value.span ?? 0),
    );
    return { from, to: to > from ? to : from + 1 };
  });
  readonly range = computed(() => this.zoomed.value ?? this.whole.value);
  readonly scroll = computed(() => Math.min(this.scrolled.value, this.scene.value.maxScroll));

  constructor(
    private readonly store: Store,
    readonly timeline: Timeline,
  ) {
    const { inferences, names, lanes } = timeline;
    const ops = names.flatMap((name) => store.opsByName.peek().get(name.op) ?? []);
    this.hasModules = ops.some((op) => op.module);
    this.partitions = [...new Set(ops.flatMap((op) => op.partition ?? []))];
    this.inference = signal(inferences.find(({ roles }) => roles.includes("median")) ?? inferences[0]!);
    this.arrangement = signal(this.hasModules ? "modules" : lanes.length > 1 ? "lanes" : "types");
  }

  picture(): Picture {
    const [scene, range, scroll] = [this.scene.value, this.range.value, this.scroll.value];
    const [selected, theme] = [this.store.selected.value, this.store.theme.value];
    return { scene, range, scroll, selected, theme, timeline: this.timeline, height: scene.size.height };
  }

  show(inference: Inference, partition: Maybe<string>): void {
    batch(() => {
      this.inference.value = inference;
      this.partition.value = partition;
      this.cursor.value = null;
      this.fit();
    });
  }

  fit(): void {
    this.zoomed.value = null;
  }

  pan(dx: number, dy: number): void {
    const range = this.range.value;
    batch(() => {
      this.moveTo(range.from - dx / this.scene.value.pixelsPerUnit(range), range.to - range.from);
      this.scrolled.value = Math.max(0, this.scroll.value - dy);
    });
  }

  zoom(factor: number, about: Point): void {
    const [{ from, to }, whole] = [this.range.value, this.whole.value];
    const fixed = this.scene.value.positionAt(about.x, { from, to });
    const length = Math.max((to - from) / factor, (whole.to - whole.from) * CLOSEST);
    this.moveTo(fixed - ((fixed - from) * length) / (to - from), length);
  }

  zoomTo(bar: Maybe<Bar>): void {
    const length = bar ? bar.end - bar.start : 0;
    if (bar && length > 0) this.moveTo(bar.start - length * 0.05, length * 1.1);
  }

  barAt(at: Point): Maybe<EventBar | ModuleBar> {
    return this.scene.value.barAt(at, this.range.value, this.scroll.value);
  }

  pick(bar: Maybe<EventBar | ModuleBar>, adds = false): void {
    this.picked = [...new Set([...(adds ? this.store.selection.value : []), ...opNamesOf(bar)])];
    batch(() => {
      this.cursor.value = bar && "events" in bar ? bar.events[0]! : bar;
      this.store.select(this.picked!);
    });
  }

  /** To the next or previous event, or with no cursor to the first in view. */
  step(direction: 1 | -1): void {
    const events = this.events.value;
    const at = events.indexOf(this.cursor.value!);
    const next = at < 0 ? events.find((event) => event.end >= this.range.value.from) : events[at + direction];
    if (!next) return;
    batch(() => {
      this.pick(next);
      this.reveal(next, 0);
    });
  }

  /** Bring into view a selection that another view made. */
  revealSelection(): void {
    if (this.store.selection.value === this.picked) return;
    const selected = this.store.selected.value;
    const event = this.events.value.find(({ op }) => op && selected.has(op.op)) ?? null;
    this.cursor.value = event;
    if (event) this.reveal(event, selected.size === 1 ? VISIBLE_WIDTH : 0);
  }

  private reveal(event: EventBar, leastWidth: number): void {
    const [scene, { from, to }] = [this.scene.value, this.range.value];
    const width = (event.end - event.start) * scene.pixelsPerUnit({ from, to });
    const isTooThin = width > 0 && width < leastWidth;
    const length = isTooThin ? ((to - from) * width) / leastWidth : to - from;
    const top = scene.topOf(event);
    batch(() => {
      if (isTooThin || event.start >= to || event.end <= from) this.moveTo(event.start - length / 3, length);
      const lowest = top + scene.rowHeight - scene.size.height;
      this.scrolled.value = Math.max(0, lowest, Math.min(this.scroll.value, top - AXIS_HEIGHT));
    });
  }

  private moveTo(from: number, length: number): void {
    this.zoomed.value = within(this.whole.value, from, length);
  }
}

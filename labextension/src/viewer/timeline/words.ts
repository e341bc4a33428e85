/** What the timeline says in text. */

import type { Inference, Maybe, Timeline } from "../data/types";
import { count, duration, quantity } from "../data/units";
import { basisName, countOps } from "../operators/levels";
import type { Point } from "../parts/Surface";
import { counterText } from "./draw";
import { COUNTER_HEIGHT } from "./scene";
import { type EventBar, type ModuleBar, opNamesOf } from "./tracks";
import type { View } from "./view";

const ROLES = ["first", "median", "slowest"];

const lengthText = ({ unit }: Timeline, length: number) =>
  unit === "us" ? duration(length) : `${quantity(length)} cycles`;

/** Those with a role come first. */
export function inferenceOptions(timeline: Timeline): [Inference, string][] {
  const rank = ({ roles }: Inference) =>
    roles.length ? ROLES.findIndex((role) => roles.includes(role)) : ROLES.length;
  return timeline.inferences
    .toSorted((a, b) => rank(a) - rank(b))
    .map((inference) => {
      const { roles, run, warmup, span } = inference;
      const name = run == null ? "whole capture" : `run ${run}`;
      const parts = [
        timeline.inferences.length > 1 && ROLES.filter((role) => roles.includes(role)).join(", "),
        name,
        warmup && "warm-up",
        span != null && lengthText(timeline, span),
      ];
      return [inference, parts.filter(Boolean).join(" · ")];
    });
}

export function captionOf({ basis, order_only }: Timeline, mhz: Maybe<number>): string {
  const order = order_only ? "Order only: the source has no start times, so events are laid end to end. " : "";
  return `${order}Durations are as recorded (${basisName(basis, mhz)}), and include the profiler's own cost.`;
}

export function describeBar(timeline: Timeline, bar: EventBar | ModuleBar): string[] {
  const length = lengthText(timeline, bar.end - bar.start);
  const extent = timeline.order_only ? length : `${length}, from ${lengthText(timeline, bar.start)}`;
  if ("events" in bar) return [bar.path, `${countOps(opNamesOf(bar).length)} in a row`, extent];
  const what = [bar.kind === "compute" ? bar.op?.op_type : bar.kind, timeline.lanes[bar.lane]];
  const owner = bar.op && bar.op.op !== bar.label ? [bar.op.op] : [];
  return [bar.label, ...owner, what.filter(Boolean).join(" · "), extent];
}

export function describePoint(view: View, at: Point): Maybe<string[]> {
  const bar = view.barAt(at);
  if (bar) return describeBar(view.timeline, bar);
  const [scene, top] = [view.scene.value, at.y + view.scroll.value];
  const counter = scene.counters.find((counter) => top >= counter.top && top < counter.top + COUNTER_HEIGHT);
  if (counter) {
    const position = scene.positionAt(at.x, view.range.value);
    const value = at.x < scene.left ? undefined : counter.value[counter.at.findLastIndex((time) => time <= position)];
    return value === undefined ? [counter.counter] : [counter.counter, counterText(counter, value)];
  }
  const track = at.x < scene.left && top < scene.contentHeight && scene.tracks.findLast((track) => track.top <= top);
  return track ? [track.title, `${count(track.rows.reduce((sum, row) => sum + row.length, 0))} bars`] : null;
}

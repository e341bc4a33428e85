/** Arrange an inference's events in tracks, each a stack of rows. Positions are on the timeline's own axis. */

import type { Inference, Maybe, Op, Timeline } from "../data/types";
import { groupBy } from "../operators/levels";

export interface Bar {
  start: number;
  end: number;
  label: string;
}

export interface EventBar extends Bar {
  lane: number;
  kind: string;
  op: Op | undefined;
}

/** Consecutive events of one module. */
export interface ModuleBar extends Bar {
  path: string;
  events: EventBar[];
}

export interface Track {
  title: string;
  /** It shows again some events of the lane above. */
  repeats?: boolean;
  /** Each in order of start. */
  rows: (EventBar | ModuleBar)[][];
}

export type Arrangement = "modules" | "lanes" | "types";

/** Starts and lengths are rounded apart, so neighbours can seem to overlap by this much. */
const ROUNDING = 0.002;
/** Deeper events share the last row. */
const MAX_ROWS = 40;
const MAX_TYPES = 10;

/** In order of start, with a holder ahead of what it holds. */
export function eventsOf({ names }: Timeline, inference: Inference, ops: Map<string, Op>): EventBar[] {
  const owners = names.map((name) => ops.get(name.op));
  const events = inference.name.map((name, index): EventBar => {
    const [start, { label, kind }] = [inference.start[index]!, names[name]!];
    return {
      start,
      end: start + inference.length[index]!,
      label,
      lane: inference.lane[index]!,
      kind,
      op: owners[name],
    };
  });
  return events.sort((a, b) => a.start - b.start || b.end - a.end);
}

export function arrange(events: EventBar[], laneNames: string[], arrangement: Arrangement): Track[] {
  if (arrangement === "types") return typeTracks(events);
  const lanes = [...groupBy(events, (event) => event.lane)].sort(([a], [b]) => a - b);
  const tracks: Track[] = lanes.map(([lane, own]) => ({ title: laneNames[lane]!, rows: stack(own) }));
  if (arrangement === "lanes" || lanes.length === 0) return tracks;
  // Other lanes mostly help the busiest one, and would repeat its modules.
  const counts = lanes.map(([, own]) => own.filter((event) => event.op?.module).length);
  const busiest = counts.indexOf(Math.max(...counts));
  const rows = moduleRows(lanes[busiest]![1]);
  if (rows.length > 0) tracks.splice(busiest, 0, { title: "Modules", rows });
  const byType = lanes.length === 1 ? typeTracks(events) : [];
  return [...tracks, ...byType.map((track) => ({ ...track, repeats: true }))];
}

/** Each event takes the first row that is free. */
export function stack(events: EventBar[]): EventBar[][] {
  const rows: EventBar[][] = [];
  for (const event of events) {
    const free = rows.find((row) => row.at(-1)!.end <= event.start + ROUNDING) ?? rows[MAX_ROWS - 1];
    if (free) free.push(event);
    else rows.push([event]);
  }
  return rows;
}

function typeTracks(events: EventBar[]): Track[] {
  const typeOf = (event: EventBar) => (event.kind === "compute" ? (event.op?.op_type ?? "unknown type") : event.kind);
  const length = (own: EventBar[]) => own.reduce((sum, event) => sum + event.end - event.start, 0);
  const types = [...groupBy(events, typeOf)].map(([title, own]) => ({ title, own, length: length(own) }));
  types.sort((a, b) => b.length - a.length);
  if (types.length > MAX_TYPES) {
    const rest = new Set(types.splice(MAX_TYPES - 1).map(({ title }) => title));
    types.push({
      title: `${rest.size} other types`,
      own: events.filter((event) => rest.has(typeOf(event))),
      length: 0,
    });
  }
  return types.map(({ title, own }) => ({ title, rows: stack(own) }));
}

/** A row for each step of the module path. An event of no known module neither opens nor closes a bar. */
function moduleRows(events: EventBar[]): ModuleBar[][] {
  const rows: ModuleBar[][] = [];
  const paths = new Map<string, string[]>();
  const open: ModuleBar[] = [];
  for (const [index, event] of events.entries()) {
    const module = event.op?.module;
    const holdsNext = (events[index + 1]?.start ?? Infinity) + ROUNDING < event.end;
    if (module == null || holdsNext) continue;
    if (!paths.has(module)) paths.set(module, stepsOf(module));
    const steps = paths.get(module)!;
    const differs = open.findIndex((bar, depth) => bar.label !== steps[depth]);
    if (differs >= 0) open.length = differs;
    for (let depth = open.length; depth < steps.length; depth++) {
      const path = steps.slice(0, depth + 1).join(".");
      open.push({ start: event.start, end: event.end, label: steps[depth]!, path, events: [] });
      rows[depth] ??= [];
      rows[depth]!.push(open[depth]!);
    }
    for (const bar of open) {
      bar.end = event.end;
      bar.events.push(event);
    }
  }
  return rows;
}

/** An index stays with its list: encoder, layer.3, attention. */
const stepsOf = (module: string): string[] => (module ? module.split(/\.(?!\d+(?:\.|$))/) : []);

export function opNamesOf(bar: Maybe<EventBar | ModuleBar>): string[] {
  const events = bar === null ? [] : "events" in bar ? bar.events : [bar];
  return [...new Set(events.flatMap((event) => event.op?.op ?? []))];
}

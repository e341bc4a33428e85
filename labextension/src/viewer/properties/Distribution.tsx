/** An op's spread over the steady inferences, above its events in those that the timeline holds. */

import type { Maybe, Op, Timeline } from "../data/types";
import { duration, quantity } from "../data/units";
import { useStore } from "../store";
import { familyColour } from "../theme";

const STATISTICS = ["min", "p50", "mean", "p95", "max"];
const [WIDTH, INSET] = [272, 5];

export function Distribution({ op }: { op: Op }) {
  const store = useStore();
  const inTime = op.max_us != null && (store.unit.value === "time" || op.max_cycles == null);
  const [unit, format] = inTime ? (["us", duration] as const) : (["cycles", quantity] as const);
  const values = STATISTICS.map((name) => op[`${name}_${unit}`] as Maybe<number>);
  if (!values.every((value) => value != null)) return null;
  const [min, p50, mean, p95, max] = values as [number, number, number, number, number];
  if (min === max) return null;

  // A holder's events include those nested in it, which its statistics leave out.
  const holds = store.ops.value.some((other) => other.inside === op.op);
  const timelines = holds ? [] : store.workload.value.timelines.filter((timeline) => timeline.unit === unit);
  const events = timelines.flatMap((timeline) => lengthsOf(op, timeline));
  const end = Math.max(max, ...events);
  const x = (value: number) => INSET + (value / end) * (WIDTH - 2 * INSET);
  const colour = familyColour(op.family);
  const axis = events.length ? 38 : 26;
  return (
    <figure class="qp-spread">
      <svg viewBox={`0 0 ${WIDTH} ${axis + 16}`} role="img" aria-label="Distribution">
        <path d={`M${x(min)} 9v8m0-4H${x(max)}m0-4v8`} stroke={colour} fill="none" />
        <rect x={x(p50)} y={6} width={x(p95) - x(p50)} height={14} fill={colour} opacity={0.35} />
        <path d={`M${x(p50)} 4v18`} stroke={colour} stroke-width={2} />
        <path d={`M${x(mean)} 10l3 3l-3 3l-3-3z`} fill="var(--qp-text)" />
        {events.map((length, index) => (
          <circle key={index} cx={x(length)} cy={30} r={2.5} fill={colour} opacity={0.55} />
        ))}
        <path d={`M${x(0)} ${axis + 3}v-3H${x(end)}v3`} stroke="var(--qp-border)" fill="none" />
        <text x={x(0)} y={axis + 13}>
          0
        </text>
        <text x={x(end)} y={axis + 13} text-anchor="end">
          {format(end)}
        </text>
      </svg>
      <dl>
        {STATISTICS.map((name, index) => (
          <div key={name}>
            <dt>{name}</dt>
            <dd>{format(values[index])}</dd>
          </div>
        ))}
      </dl>
      {events.length > 0 && <figcaption>Dots: events, with the profiler's own cost.</figcaption>}
    </figure>
  );
}

/** Only an inference in which the op is one event compares with figures per inference. */
function lengthsOf(op: Op, { names, inferences }: Timeline): number[] {
  const isOwn = names.map((name) => name.op === op.op);
  return inferences.flatMap(({ warmup, name, length }) => {
    const own = warmup ? [] : length.filter((_, event) => isOwn[name[event]!]);
    return own.length === 1 ? own : [];
  });
}

/** The part of the timeline in view, and its ticks. */

import type { Timeline } from "../data/types";

export interface Range {
  from: number;
  to: number;
}

const UNITS = { us: ["µs", "ms", "s"], cycles: ["", "k", "M", "G"] };

/** A range of this length, moved the least that puts it within `whole`. */
export function within(whole: Range, from: number, length: number): Range {
  const kept = Math.min(length, whole.to - whole.from);
  const start = Math.max(whole.from, Math.min(from, whole.to - kept));
  return { from: start, to: start + kept };
}

/** Round steps of 1, 2 or 5, all in one unit, with the digits that tell them apart. */
export function ticksOf({ from, to }: Range, most: number, unit: Timeline["unit"]): { at: number; text: string }[] {
  const least = (to - from) / Math.max(most, 1);
  const decade = 10 ** Math.floor(Math.log10(least));
  const step = decade * ([1, 2, 5].find((factor) => factor * decade >= least) ?? 10);
  const power = Math.max(0, Math.min(UNITS[unit].length - 1, Math.floor(Math.log10(to) / 3)));
  const decimals = Math.max(0, 3 * power - Math.floor(Math.log10(step) + 1e-9));
  const first = Math.ceil(from / step);
  return Array.from({ length: Math.floor(to / step) - first + 1 }, (_, index) => {
    const at = (first + index) * step;
    return { at, text: at ? `${(at / 1000 ** power).toFixed(decimals)} ${UNITS[unit][power]}`.trimEnd() : "0" };
  });
}

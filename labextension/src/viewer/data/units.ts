/** Numbers as people read them: three significant digits, and a dash for unknown. */

import type { Maybe } from "./types";

export const MISSING = "–";

type Steps = [factor: number, suffix: string][];

function scaled(steps: Steps): (value: Maybe<number> | undefined) => string {
  return (value) => {
    if (value == null || !Number.isFinite(value)) return MISSING;
    const rounded = Math.abs(Number(value.toPrecision(3)));
    const [factor, suffix] = steps.findLast(([step]) => rounded >= step) ?? steps[0]!;
    const size = rounded / factor;
    const decimals = size >= 100 || (factor === 1 && Number.isInteger(value)) ? 0 : size >= 10 ? 1 : 2;
    return `${(value / factor).toFixed(decimals)} ${suffix}`.trimEnd();
  };
}

const powers = (suffixes: string[]): Steps => suffixes.map((suffix, power) => [1000 ** power, suffix]);

export const duration = scaled(powers(["µs", "ms", "s"]));
export const quantity = scaled(powers(["", "k", "M", "G", "T"]));
export const size = scaled(powers(["B", "kB", "MB", "GB", "TB"]));

export function percent(share: Maybe<number> | undefined): string {
  if (share && share > 0 && share < 0.0005) return "<0.1 %";
  return share == null || !Number.isFinite(share) ? MISSING : `${(100 * share).toFixed(1)} %`;
}

export function count(value: Maybe<number> | undefined): string {
  return value == null ? MISSING : value.toLocaleString("en-US", { maximumFractionDigits: 2 });
}

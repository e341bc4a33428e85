/** The ways to colour boxes, each with its legend. */

import type { Maybe, Op } from "../data/types";
import { percent } from "../data/units";
import { deviceColour, familyColour, type Theme } from "../theme";
import type { Scale } from "./cost";
import type { Figure, Scene } from "./scene";
import { type Box, stepsIn } from "./tree";

export interface Colouring {
  /** Null where the figure is unknown, or on another scale. */
  colours: Maybe<string>[];
  /** A quantity fills its box, whereas a category only tints it. */
  isQuantity: boolean;
  caption: string;
  legend: [colour: string, text: string][];
}

/** Each ramp changes steadily in lightness, or runs from blue to orange, so it needs no sense of red and green. */
const RAMPS = {
  light: {
    heat: ["#fffaf0", "#fee3a2", "#fdae4b", "#e8641b", "#a32a0c"],
    efficiency: ["#f2f8fd", "#b3d6ee", "#5aa5d6", "#0b5394"],
    change: ["#1668ab", "#9cc8e6", "#f5f5f5", "#fbbf7d", "#c24e00"],
  },
  dark: {
    heat: ["#262422", "#5c3a1c", "#a8521a", "#f08c2b", "#ffd980"],
    efficiency: ["#1f262e", "#1d4a70", "#3a8ccb", "#b5defa"],
    change: ["#6dbdf2", "#285b80", "#2a2d32", "#86501f", "#f7a24a"],
  },
};
type Ramps = typeof RAMPS.light;
/** A change by this factor, either way, has the strongest colour. */
const LARGEST_CHANGE = 4;

/** The names that `colour` takes; the first is the default. */
export function colourChoices(ops: Op[], scales: Scale[]): string[] {
  const ifKnown = (column: string, name: string) => (ops.some((op) => op[column] != null) ? [name] : []);
  const costs = scales.map((scale) => scale.name);
  return [...ifKnown("change", "Change"), ...costs, "Op family", "Device", ...ifKnown("efficiency", "Efficiency")];
}

export function colour(scene: Scene, choice: string, theme: Theme): Colouring {
  return (COLOURINGS[choice] ?? byCost)(scene, RAMPS[theme.dark ? "dark" : "light"]);
}

const COLOURINGS: Record<string, (scene: Scene, ramps: Ramps) => Colouring> = {
  "Op family": (scene) => byCategory(scene, "family", familyColour),
  Device: (scene) => byCategory(scene, "device", deviceColour),
  Efficiency: byEfficiency,
  Change: byChange,
};

/** The square root keeps ops of middling cost apart from those that cost nothing. */
function byCost({ figures, wording: { costs, scale } }: Scene, { heat }: Ramps): Colouring {
  const shares = figures.map(({ box, isOpen }) => (isOpen ? null : (costs.on(scale, box)?.share ?? null)));
  const most = shares.reduce((a: number, b) => Math.max(a, b ?? 0), 0);
  const shade = (share: number) => along(heat, most ? Math.sqrt(share / most) : 0);
  const undrawn = scale?.ops.reduce((sum, op) => sum + (costs.homeOf.has(op.op) ? 0 : op.share!), 0) ?? 0;
  const remarks = [scale?.isEmulated && "emulated", undrawn >= 0.0005 && `${percent(undrawn)} has no node here`];
  const remark = remarks.filter(Boolean).join("; ");
  return {
    colours: shares.map((share) => (share === null ? null : shade(share))),
    isQuantity: true,
    caption: `${scale?.name}${remark && ` (${remark})`}`,
    legend: most ? [0, 0.1, 0.5, 1].map((part) => [shade(part * most), percent(part * most)]) : [],
  };
}

function byEfficiency(scene: Scene, { efficiency: ramp }: Ramps): Colouring {
  const values = meansByTime(scene, (op) => op.efficiency);
  return {
    colours: values.map((value) => (value === null ? null : along(ramp, value))),
    isQuantity: true,
    caption: "Efficiency",
    legend: [0, 0.25, 0.5, 1].map((value) => [along(ramp, value), `${100 * value} %`]),
  };
}

function byChange(scene: Scene, { change: ramp }: Ramps): Colouring {
  const shade = (ratio: number) => along(ramp, 0.5 + Math.log(ratio) / Math.log(LARGEST_CHANGE) / 2);
  // The ops are b's, so the mean of a over b, weighted by their time, is the ratio of the totals.
  const speedups = meansByTime(scene, (op) => (op.change ? 1 / op.change : null));
  const names = { "4× faster": 1 / 4, "2× faster": 1 / 2, same: 1, "2× slower": 2, "4× slower": 4 };
  return {
    colours: speedups.map((speedup) => (speedup === null ? null : shade(1 / speedup))),
    isQuantity: true,
    caption: "b against a",
    legend: Object.entries(names).map(([text, ratio]) => [shade(ratio), text]),
  };
}

function meansByTime({ figures, wording }: Scene, figureOf: (op: Op) => Maybe<number>): Maybe<number>[] {
  return figures.map(({ box, isOpen }) => {
    const known = isOpen ? [] : wording.costs.opsIn(box).filter((op) => figureOf(op) != null);
    const names = new Set(known.map((op) => op.op));
    const ops = known.filter((op) => !names.has(op.parent ?? ""));
    if (ops.length === 1) return figureOf(ops[0]!);
    const time = ops.reduce((sum, op) => sum + (op.time_us ?? 0), 0);
    return time ? ops.reduce((sum, op) => sum + figureOf(op)! * (op.time_us ?? 0), 0) / time : null;
  });
}

/** A group has a colour only if all in it agree. */
function byCategory({ figures }: Scene, field: "family" | "device", colourOf: (name: string) => string): Colouring {
  const categoryOf = (box: Box) => {
    const names = new Set(stepsIn(box).flatMap((step) => step[field] || []));
    return box.step?.[field] || (names.size === 1 ? [...names][0]! : null);
  };
  const categories = figures.map(({ box, index }: Figure) => (index ? categoryOf(box) : null));
  const legend = new Map<string, string>();
  for (const name of new Set(categories.toSorted())) {
    if (name) legend.set(colourOf(name), [legend.get(colourOf(name)), name].filter(Boolean).join(", "));
  }
  return {
    colours: categories.map((name) => name && colourOf(name)),
    isQuantity: false,
    caption: "",
    legend: [...legend],
  };
}

const channels = (hex: string) => [1, 3, 5].map((at) => Number.parseInt(hex.slice(at, at + 2), 16));

export function mix(from: string, to: string, part: number): string {
  const target = channels(to);
  const mixed = channels(from).map((value, index) => Math.round(value + (target[index]! - value) * part));
  return `#${mixed.map((value) => value.toString(16).padStart(2, "0")).join("")}`;
}

function along(ramp: string[], part: number): string {
  const at = Math.max(0, Math.min(1, part)) * (ramp.length - 1);
  return mix(ramp[Math.floor(at)]!, ramp[Math.ceil(at)]!, at % 1);
}

export function inkOn(fill: string): string {
  const [red, green, blue] = channels(fill);
  return 0.299 * red! + 0.587 * green! + 0.114 * blue! > 128 ? "#14171b" : "#ffffff";
}

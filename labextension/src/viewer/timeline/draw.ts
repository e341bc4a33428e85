/** Paint a scene. However many events there are, a row draws about one shape a pixel at most. */

import type { Counter, Timeline } from "../data/types";
import { quantity, size } from "../data/units";
import type { Pen } from "../parts/pen";
import { familyColour, GREY, type Theme } from "../theme";
import { type Range, ticksOf } from "./axis";
import { PixelRow } from "./pixels";
import { AXIS_HEIGHT, COUNTER_HEIGHT, PADDING, type Scene } from "./scene";
import type { EventBar, ModuleBar, Track } from "./tracks";

export interface Picture {
  scene: Scene;
  timeline: Timeline;
  range: Range;
  scroll: number;
  height: number;
  selected: ReadonlySet<string>;
  theme: Theme;
}

const TEXT_SIZE = 11;
const LETTER_WIDTH = 6.3;
const TICK_SPACING = 90;
/** A narrower bar is merged with others in its pixel. */
const NARROW = 2;

export const colourOf = ({ kind, op }: EventBar): string => (kind === "compute" && op ? familyColour(op.family) : GREY);

export function counterText({ unit }: Counter, value: number): string {
  return unit === "bytes" || unit === "B" ? size(value) : `${quantity(value)} ${unit ?? ""}`.trimEnd();
}

export function drawTimeline(pen: Pen, picture: Picture): void {
  const { scene, range, scroll, height, theme, timeline } = picture;
  const ticks = timeline.order_only ? [] : ticksOf(range, (scene.right - scene.left) / TICK_SPACING, timeline.unit);
  const x = scaleOf(picture);
  pen.box(0, 0, scene.left - 6, height, { fill: theme.surface });
  for (const { at } of ticks) pen.box(Math.round(x(at)), 0, 1, height, { fill: theme.border, opacity: 0.5 });
  for (const track of scene.tracks) drawTrack(pen, track, picture);
  for (const counter of scene.counters) drawCounter(pen, counter, counter.top - scroll, picture);

  pen.box(0, 0, scene.size.width, AXIS_HEIGHT, { fill: theme.surface });
  pen.box(0, AXIS_HEIGHT - 1, scene.size.width, 1, { fill: theme.border });
  const style = { fill: theme.muted, size: TEXT_SIZE };
  const title = timeline.order_only ? "Order only" : timeline.unit === "us" ? "Time" : "Cycles";
  pen.text(title, 10, AXIS_HEIGHT / 2, style);
  for (const { at, text } of ticks) {
    pen.box(Math.round(x(at)), 6, 1, AXIS_HEIGHT - 6, { fill: theme.border });
    if (x(at) + text.length * LETTER_WIDTH < scene.size.width) pen.text(text, x(at) + 5, AXIS_HEIGHT / 2, style);
  }
  if (scene.contentHeight > height) {
    const ratio = (height - AXIS_HEIGHT) / (scene.contentHeight - AXIS_HEIGHT);
    const [y, length] = [AXIS_HEIGHT + scroll * ratio, (height - AXIS_HEIGHT) * ratio];
    pen.box(scene.size.width - 6, y, 4, length, { fill: theme.muted, opacity: 0.5 }, 2);
  }
}

/** From the axis to pixels, held within the plot. */
function scaleOf({ scene, range }: Picture): (at: number) => number {
  const pixels = scene.pixelsPerUnit(range);
  return (at) => Math.max(scene.left, Math.min(scene.right, scene.left + (at - range.from) * pixels));
}

function drawTrack(pen: Pen, track: Track & { top: number }, picture: Picture): void {
  const { scene, scroll, height, theme } = picture;
  const bottom = scene.rowTop(track, track.rows.length) + PADDING - scroll;
  if (bottom < AXIS_HEIGHT || track.top - scroll > height) return;
  const middle = scene.rowTop(track, 0.5) - scroll;
  const [indent, fill] = track.repeats ? [18, theme.muted] : [10, theme.text];
  pen.text(cutEnd(track.title, scene.left - indent - 6), indent, middle, { fill, size: TEXT_SIZE });
  pen.box(0, bottom - 1, scene.size.width, 1, { fill: theme.border, opacity: 0.6 });
  for (const [index, row] of track.rows.entries()) {
    const y = scene.rowTop(track, index) - scroll;
    if (y + scene.rowHeight > AXIS_HEIGHT && y < height) drawRow(pen, row, y, picture);
  }
}

function drawRow(pen: Pen, row: (EventBar | ModuleBar)[], y: number, picture: Picture): void {
  const { scene, range, selected, theme } = picture;
  const [x, height] = [scaleOf(picture), scene.rowHeight - 1];
  const moduleColour = theme.dark ? "#2c3c4d" : "#d7e3ef";
  const fillOf = (bar: EventBar | ModuleBar) => ("events" in bar ? moduleColour : colourOf(bar));
  const narrow = new PixelRow(scene.right);
  const marked: [left: number, right: number][] = [];

  for (const bar of row) {
    if (bar.start > range.to) break;
    if (bar.end < range.from) continue;
    const left = x(bar.start);
    const right = x(bar.end);
    if (right - left >= NARROW) drawBar(pen, bar, left, right - left, y, height, fillOf(bar), theme);
    else narrow.add(left, right, fillOf(bar));
    if (selected.size > 0 && "op" in bar && bar.op && selected.has(bar.op.op)) {
      const last = marked.at(-1);
      if (last && left - last[1] < NARROW) last[1] = Math.max(last[1], right);
      else marked.push([left, right]);
    }
  }

  for (const run of narrow.runs()) pen.box(run.x, y, run.width, height, run);
  for (const [left, right] of marked)
    pen.box(left - 1, y, right - left + 1, height, { stroke: theme.text, width: 2 }, 2);
}

function drawBar(
  pen: Pen,
  bar: EventBar | ModuleBar,
  x: number,
  width: number,
  y: number,
  height: number,
  fill: string,
  theme: Theme,
): void {
  pen.box(x, y, width - 0.6, height, { fill }, width > 12 ? 2 : 0);
  if (width < 4 * LETTER_WIDTH + 8) return;
  const [label, ink] =
    "events" in bar ? [cutEnd(bar.label, width - 8), theme.text] : [labelOf(bar, width - 8), inkOn(fill)];
  pen.text(label, x + 4, y + height / 2 + 0.5, { fill: ink, size: TEXT_SIZE });
}

/** The stump of a long name says less than the op's type. */
function labelOf({ label, op }: EventBar, width: number): string {
  const isStump = lettersIn(label, width) < Math.min(label.length, 16);
  return isStump && op?.op_type && op.op === label ? cutEnd(op.op_type, width) : cutStart(label, width);
}

function inkOn(fill: string): string {
  const channel = (at: number) => Number.parseInt(fill.slice(at, at + 2), 16);
  return 0.3 * channel(1) + 0.59 * channel(3) + 0.11 * channel(5) < 130 ? "#ffffff" : "#14171b";
}

/** Text is never measured, so that both pens cut it alike. Chinese and the like are twice as wide. */
function lettersIn(text: string, width: number): number {
  return Math.floor(width / LETTER_WIDTH / (/[\u2e80-\uffff]/.test(text) ? 2 : 1));
}

function cutEnd(text: string, width: number): string {
  const [letters, room] = [[...text], lettersIn(text, width)];
  return letters.length <= room ? text : `${letters.slice(0, room - 1).join("")}…`;
}

function cutStart(text: string, width: number): string {
  const [letters, room] = [[...text], lettersIn(text, width)];
  return letters.length <= room ? text : `…${letters.slice(letters.length - room + 1).join("")}`;
}

/** A step chart. Steps within one pixel become a line over their range, so that no spike is lost. */
function drawCounter(pen: Pen, counter: Counter, y: number, picture: Picture): void {
  const { scene, range, theme } = picture;
  if (counter.at.length === 0 || y > picture.height) return;
  const least = counter.value.reduce((a, b) => Math.min(a, b), 0);
  const peak = counter.value.reduce((a, b) => Math.max(a, b));
  const x = scaleOf(picture);
  const level = (value: number) =>
    y + COUNTER_HEIGHT - 4 - ((value - least) / (peak - least || 1)) * (COUNTER_HEIGHT - 10);

  const first = Math.max(
    0,
    counter.at.findLastIndex((at) => at <= range.from),
  );
  const steps: { x: number; low: number; high: number; last: number }[] = [];
  for (let index = first; index < counter.at.length && counter.at[index]! <= range.to; index++) {
    const [pixel, value, step] = [Math.round(x(counter.at[index]!)), counter.value[index]!, steps.at(-1)];
    if (step?.x !== pixel) steps.push({ x: pixel, low: value, high: value, last: value });
    else Object.assign(step, { low: Math.min(step.low, value), high: Math.max(step.high, value), last: value });
  }
  if (steps[0]) {
    const moves = steps.map((step) => `H${step.x}V${level(step.low)}V${level(step.high)}V${level(step.last)}`);
    const line = `M${steps[0].x} ${level(steps[0].low)}${moves.join("")}H${scene.right}`;
    pen.path(`${line}V${level(0)}H${steps[0].x}Z`, { fill: theme.accent, opacity: 0.15 });
    pen.path(line, { stroke: theme.accent });
  }
  pen.text(cutEnd(counter.counter, scene.left - 20), 10, y + 20, { fill: theme.text, size: TEXT_SIZE });
  pen.text(`max ${counterText(counter, peak)}`, 10, y + 36, { fill: theme.muted, size: TEXT_SIZE - 1 });
  pen.box(0, y + COUNTER_HEIGHT - 1, scene.size.width, 1, { fill: theme.border, opacity: 0.6 });
}

/** Where tracks and counters lie on the canvas. `x` and `y` are pixels; `top` is pixels down the scrolled content. */

import type { Counter, Maybe } from "../data/types";
import type { Point, Size } from "../parts/Surface";
import type { Range } from "./axis";
import type { EventBar, ModuleBar, Track } from "./tracks";

export const AXIS_HEIGHT = 24;
export const COUNTER_HEIGHT = 56;
export const PADDING = 3;
const RIGHT_MARGIN = 10;
const [THINNEST_ROW, THICKEST_ROW] = [16, 34];
/** How far a click may miss a bar. */
const REACH = 3;

export class Scene {
  readonly left: number;
  readonly right: number;
  readonly rowHeight: number;
  readonly tracks: (Track & { top: number })[] = [];
  readonly counters: (Counter & { top: number })[] = [];
  readonly contentHeight: number;
  readonly maxScroll: number;

  constructor(
    tracks: Track[],
    counters: Counter[],
    readonly size: Size,
  ) {
    this.left = size.width < 640 ? 112 : 144;
    this.right = size.width - RIGHT_MARGIN;
    const rows = tracks.reduce((sum, track) => sum + track.rows.length, 0);
    const room = size.height - AXIS_HEIGHT - counters.length * COUNTER_HEIGHT - tracks.length * 2 * PADDING;
    this.rowHeight = Math.max(THINNEST_ROW, Math.min(THICKEST_ROW, Math.floor(room / Math.max(rows, 1))));
    let top = AXIS_HEIGHT;
    for (const track of tracks) {
      this.tracks.push({ ...track, top });
      top += track.rows.length * this.rowHeight + 2 * PADDING;
    }
    for (const counter of counters) {
      this.counters.push({ ...counter, top });
      top += COUNTER_HEIGHT;
    }
    this.contentHeight = top;
    this.maxScroll = Math.max(0, top - size.height);
  }

  pixelsPerUnit({ from, to }: Range): number {
    return (this.right - this.left) / (to - from);
  }

  positionAt(x: number, range: Range): number {
    return range.from + (x - this.left) / this.pixelsPerUnit(range);
  }

  rowTop(track: { top: number }, row: number): number {
    return track.top + PADDING + row * this.rowHeight;
  }

  barAt({ x, y }: Point, range: Range, scroll: number): Maybe<EventBar | ModuleBar> {
    const track = this.tracks.findLast(({ top }) => top <= y + scroll);
    if (!track || x < this.left || y < AXIS_HEIGHT) return null;
    const at = this.positionAt(x, range);
    let [nearest, least]: [Maybe<EventBar | ModuleBar>, number] = [null, REACH / this.pixelsPerUnit(range)];
    for (const bar of track.rows[Math.floor((y + scroll - this.rowTop(track, 0)) / this.rowHeight)] ?? []) {
      const distance = Math.max(bar.start - at, at - bar.end, 0);
      if (distance < least) [nearest, least] = [bar, distance];
    }
    return nearest;
  }

  topOf(event: EventBar): number {
    const holds = (row: Track["rows"][number]) => row.includes(event);
    const track = this.tracks.find(({ rows }) => rows.some(holds))!;
    return this.rowTop(track, track.rows.findIndex(holds));
  }
}

/** Which part of the graph is in view. A graph point is drawn at `point * scale + (x, y)`. */

import type { Point, Size } from "../parts/Surface";

export interface Rect extends Point, Size {}

export interface Camera extends Point {
  scale: number;
}

/** The least scale at which all text is easy to read. */
export const LEGIBLE = 0.85;
const LARGEST = 3;
const MARGIN = 12;

export function toGraph({ x, y, scale }: Camera, screen: Point): Point {
  return { x: (screen.x - x) / scale, y: (screen.y - y) / scale };
}

export function toScreen({ x, y, scale }: Camera, rect: Rect): Rect {
  return { x: rect.x * scale + x, y: rect.y * scale + y, width: rect.width * scale, height: rect.height * scale };
}

export function fitted(bounds: Rect, view: Size): Camera {
  const scale = Math.min(1.1, view.width / (bounds.width + 2 * MARGIN), view.height / (bounds.height + 2 * MARGIN));
  return centred({ x: bounds.width / 2, y: bounds.height / 2 }, scale, bounds, view);
}

/** As near to the point as leaves no needless blank beside the graph. */
export function centred(point: Point, scale: number, bounds: Rect, view: Size): Camera {
  const along = (at: number, length: number, window: number, blank: number) => {
    const spare = window - length * scale;
    return spare > 2 * blank ? spare / 2 : Math.max(spare - blank, Math.min(blank, window / 2 - at * scale));
  };
  const x = along(point.x, bounds.width, view.width, view.width / 6);
  return { x, y: along(point.y, bounds.height, view.height, MARGIN), scale };
}

/** Some of the graph always stays in view. */
export function panned({ x, y, scale }: Camera, by: Point, bounds: Rect, view: Size): Camera {
  const along = (at: number, length: number, window: number) =>
    Math.max(4 * MARGIN - length * scale, Math.min(window - 4 * MARGIN, at));
  return { x: along(x + by.x, bounds.width, view.width), y: along(y + by.y, bounds.height, view.height), scale };
}

export function zoomed(camera: Camera, factor: number, about: Point, least: number): Camera {
  const scale = Math.max(least, Math.min(LARGEST, camera.scale * factor));
  const fixed = toGraph(camera, about);
  return { x: about.x - fixed.x * scale, y: about.y - fixed.y * scale, scale };
}

export function isInView({ x, y, width, height }: Rect, view: Size): boolean {
  return x >= 0 && y >= 0 && x + width <= view.width && y + height <= view.height;
}

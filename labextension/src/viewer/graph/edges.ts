/** Draw the edges of a scene, with their arrowheads and shapes. */

import type { Pen } from "../parts/pen";
import type { Size } from "../parts/Surface";
import type { Camera } from "./camera";
import { mix } from "./colours";
import type { Picture } from "./draw";
import type { Edge, Figure } from "./scene";

/** The least scales at which each is drawn. */
const DETAIL = { lines: 0.04, arrows: 0.35, shapes: 0.6 };
const SHAPE_SIZE = 10;

export function drawEdges(pen: Pen, picture: Picture, camera: Camera, view: Size): void {
  const { scene, theme, selected, kept, showsPath, showsShapes } = picture;
  if (camera.scale < DETAIL.lines) return;
  const thin = Math.max(0.6, Math.min(1, 1.2 * camera.scale));
  const layer = (part: number, colour: string, width: number) => ({
    colour: mix(theme.background, colour, part),
    width,
    lines: [] as string[],
    heads: [] as string[],
  });
  const layers = {
    faded: layer(0.2, theme.muted, thin),
    plain: layer(0.75, theme.muted, thin),
    critical: layer(1, theme.text, 2.2 * thin),
    selected: layer(1, theme.accent, 2 * thin),
  };
  const layerOf = (edge: Edge) => {
    if (selected.has(edge.from) || selected.has(edge.to)) return layers.selected;
    if (kept && !(kept.has(edge.from) && kept.has(edge.to))) return layers.faded;
    return showsPath && isCritical(edge) ? layers.critical : layers.plain;
  };

  const sources = new Set<Figure>();
  for (const edge of scene.edges) {
    const line = trace(edge.points, camera, view);
    if (!line) continue;
    const { lines, heads } = layerOf(edge);
    lines.push(line);
    if (camera.scale >= DETAIL.arrows) heads.push(arrowhead(edge.points, camera));
    sources.add(edge.from);
  }
  for (const { colour, width, lines, heads } of Object.values(layers)) {
    if (lines.length) pen.path(lines.join(""), { stroke: colour, width });
    if (heads.length) pen.path(heads.join(""), { fill: colour });
  }
  if (!showsShapes || camera.scale < DETAIL.shapes) return;
  for (const source of sources) if (!kept || kept.has(source)) writeShape(pen, source, camera, theme.muted);
}

const isCritical = ({ wires }: Edge) => wires.some(({ from, to }) => from.op?.critical && to.op?.critical);
const round = (value: number) => Math.round(10 * value) / 10;

/** The path of the stretches that are in view. A change of x is an S-shaped curve. */
function trace(points: Float64Array, { x, y, scale }: Camera, { width, height }: Size): string {
  let path = "";
  let isJoined = false;
  for (let at = 2; at < points.length; at += 2) {
    const x0 = points[at - 2]! * scale + x;
    const y0 = points[at - 1]! * scale + y;
    const x1 = points[at]! * scale + x;
    const y1 = points[at + 1]! * scale + y;
    if (Math.max(y0, y1) < 0 || Math.min(y0, y1) > height || Math.max(x0, x1) < 0 || Math.min(x0, x1) > width) {
      isJoined = false;
      continue;
    }
    if (!isJoined) path += `M${round(x0)} ${round(y0)}`;
    const [middle, end] = [round((y0 + y1) / 2), `${round(x1)} ${round(y1)}`];
    const isStraight = Math.abs(x1 - x0) < 0.5 || Math.abs(y1 - y0) < 6;
    path += isStraight ? `L${end}` : `C${round(x0)} ${middle} ${round(x1)} ${middle} ${end}`;
    isJoined = true;
  }
  return path;
}

function arrowhead(points: Float64Array, { x, y, scale }: Camera): string {
  const [half, length] = [round(3.2 * scale), round(6 * scale)];
  return `M${round(points.at(-2)! * scale + x)} ${round(points.at(-1)! * scale + y)}l${-half} ${-length}h${2 * half}z`;
}

/** Written once, where the edges leave their source, and so only if they all carry one shape. */
function writeShape(pen: Pen, { outgoing }: Figure, { x, y, scale }: Camera, fill: string): void {
  const { points, wires } = outgoing[0]!;
  const { shape } = wires[0]!;
  if (!shape || outgoing.some((edge) => edge.wires.some((wire) => wire.shape !== shape))) return;
  const turnsRight = outgoing.some((edge) => (edge.points[4] ?? 0) > points[0]! + 1);
  const left = (points[0]! + (turnsRight ? -6 : 6)) * scale + x;
  const style = { fill, size: SHAPE_SIZE * scale, align: turnsRight ? "end" : "start" } as const;
  pen.text(shape, left, (points[1]! + 11) * scale + y, style);
}

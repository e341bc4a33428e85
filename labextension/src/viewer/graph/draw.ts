/** Draw a scene. Only what is in view is drawn, and detail is dropped as it becomes too small to see. */

import type { Maybe } from "../data/types";
import type { Pen } from "../parts/pen";
import type { Size } from "../parts/Surface";
import type { Theme } from "../theme";
import { type Camera, type Rect, toScreen } from "./camera";
import { type Colouring, inkOn, mix } from "./colours";
import { drawEdges } from "./edges";
import { HEADER } from "./layout/level";
import { ARROW, DETAIL_SIZE, detailWidth, INSET, LINE, SPACE, TITLE_SIZE, titleWidth } from "./measure";
import type { Figure, Scene } from "./scene";
import { isGroup } from "./tree";

export interface Picture {
  scene: Scene;
  colouring: Colouring;
  theme: Theme;
  selected: ReadonlySet<Figure>;
  matches: ReadonlySet<Figure>;
  /** When a filter is on, all other figures fade. */
  kept: Maybe<ReadonlySet<Figure>>;
  showsPath: boolean;
  showsShapes: boolean;
}

/** The least scales at which each is drawn. */
const DETAIL = { outlines: 0.16, titles: 0.24, figures: 0.5 };
const MATCH = "#cc79a7";
const FADE = 0.78;

export function drawScene(pen: Pen, picture: Picture, camera: Camera, view: Size): void {
  const { x, y, scale } = camera;
  const visible = picture.scene.figures.filter((figure) => {
    const [left, top] = [figure.x * scale + x, figure.y * scale + y];
    const overlaps = left + figure.width * scale > 0 && top + figure.height * scale > -LINE * scale;
    return figure.index > 0 && left < view.width && top < view.height && overlaps;
  });
  const painter = new Painter(pen, picture, camera);
  for (const figure of visible) if (figure.isOpen) painter.frame(figure);
  drawEdges(pen, picture, camera, view);
  for (const figure of visible) {
    if (figure.isOpen) painter.header(figure);
    else painter.card(figure);
  }
  for (const figure of visible) {
    if (picture.selected.has(figure)) painter.ring(figure, picture.theme.accent);
    else if (picture.matches.has(figure)) painter.ring(figure, MATCH);
  }
}

class Painter {
  private readonly scale: number;
  private readonly theme: Theme;

  constructor(
    private readonly pen: Pen,
    private readonly picture: Picture,
    private readonly camera: Camera,
  ) {
    this.scale = camera.scale;
    this.theme = picture.theme;
  }

  frame(figure: Figure): void {
    const { x, y, width, height } = toScreen(this.camera, figure);
    const tint = this.picture.colouring.colours[figure.index] ?? this.theme.muted;
    const radius = this.scale < DETAIL.outlines ? 0 : 9 * this.scale;
    this.pen.box(x, y, width, height, { fill: tint, opacity: 0.03 }, radius);
    if (height > 12) this.pen.box(x, y, width, height, { stroke: tint, opacity: 0.45 }, radius);
  }

  /** Its text slides along to stay in view. */
  header(figure: Figure): void {
    if (this.scale < DETAIL.titles) return;
    const { scale, theme } = this;
    const { x, y, width } = toScreen(this.camera, figure);
    const { title, name, figure: cost } = figure.label;
    const detail = [name, cost].filter(Boolean).join("  ");
    const length = (ARROW + titleWidth(title) + SPACE + detailWidth(detail) + 2 * INSET) * scale;
    const left = Math.max(x, Math.min(0, x + width - length));
    const plate = { fill: mix(theme.background, theme.muted, 0.16), opacity: 0.92 };
    this.pen.box(x + 1, y + 1, width - 2, HEADER * scale - 2, plate, 8 * scale);
    this.heading(figure, left + INSET * scale, y + (HEADER / 2) * scale, detail, theme.text, theme.muted);
  }

  card(figure: Figure): void {
    const { pen, scale, theme } = this;
    const { colouring, kept } = this.picture;
    const rect = toScreen(this.camera, figure);
    const { x, y, width, height } = rect;
    const colour = colouring.colours[figure.index] ?? null;
    const isFaded = kept !== null && !kept.has(figure);
    const faded = (shade: string) => (isFaded ? mix(shade, theme.background, FADE) : shade);
    if (scale < DETAIL.outlines) {
      const fill = isFaded ? theme.border : (colour ?? theme.border);
      pen.box(x, y, Math.max(width, 2), Math.max(height, 1), { fill });
      return;
    }
    const isPill = figure.box.step !== null && figure.box.step.kind !== "step";
    const plain = isPill ? theme.border : theme.background;
    const fill = colour === null ? plain : colouring.isQuantity ? colour : mix(theme.background, colour, 0.24);
    const stroke = colour && !colouring.isQuantity ? colour : mix(fill, theme.text, 0.3);
    const style = { fill: faded(fill), stroke: faded(stroke), dashed: !isPill && isAbsent(figure) };
    const radius = isPill ? height / 2 : 6 * scale;
    if (isGroup(figure.box)) pen.box(x + 3 * scale, y + 3 * scale, width, height, style, radius);
    pen.box(x, y, width, height, style, radius);
    if (figure.label.warning) this.flag(rect);
    if (scale >= DETAIL.titles) this.text(figure, rect, faded(inkOn(fill)), faded(mix(inkOn(fill), fill, 0.22)));
  }

  ring(figure: Figure, stroke: string): void {
    const { x, y, width, height } = toScreen(this.camera, figure);
    this.pen.box(x - 3, y - 3, width + 6, height + 6, { stroke, width: 2.5 }, 9 * this.scale);
  }

  private flag({ x, y, width }: Rect): void {
    const radius = Math.max(4, 8 * this.scale);
    const style = { fill: "#d55e00", stroke: this.theme.background, width: 1.5 };
    this.pen.box(x + width - radius, y - radius, 2 * radius, 2 * radius, style, radius);
    this.pen.text("!", x + width, y, { fill: "#ffffff", size: 1.5 * radius, bold: true, align: "middle" });
  }

  private text(figure: Figure, { x, y, width, height }: Rect, ink: string, faint: string): void {
    const { pen, scale } = this;
    const { title, name, figure: cost, aside, warning } = figure.label;
    const lines = 1 + (cost || aside ? 1 : 0) + (warning ? 1 : 0);
    if (scale < DETAIL.figures || (lines === 1 && !name)) {
      const largest = (TITLE_SIZE * (width - 6)) / titleWidth(title);
      const size = scale < DETAIL.figures ? Math.floor(Math.min(10, largest)) : TITLE_SIZE * scale;
      pen.text(title, x + width / 2, y + height / 2, { fill: ink, size, bold: true, align: "middle" });
      return;
    }
    const [left, size] = [x + INSET * scale, DETAIL_SIZE * scale];
    const line = (index: number) => y + height / 2 + (index - (lines - 1) / 2) * LINE * scale;
    this.heading(figure, left, line(0), name, ink, faint);
    if (cost) pen.text(cost, left, line(1), { fill: ink, size });
    if (aside) pen.text(aside, x + width - INSET * scale, line(1), { fill: faint, size, align: "end" });
    if (warning) pen.text(warning, left, line(lines - 1), { fill: ink, size });
  }

  private heading({ box, label, isOpen }: Figure, x: number, y: number, detail: string, ink: string, faint: string) {
    const { pen, scale } = this;
    const unit = 4 * scale;
    const arrow = isOpen
      ? `M${x} ${y - unit / 2}l${unit} ${unit}l${unit} ${-unit}`
      : `M${x + unit / 2} ${y - unit}l${unit} ${unit}l${-unit} ${unit}`;
    if (isGroup(box)) pen.path(arrow, { stroke: ink, width: 1.5 * scale });
    const left = x + (isGroup(box) ? ARROW * scale : 0);
    pen.text(label.title, left, y, { fill: ink, size: TITLE_SIZE * scale, bold: true });
    const after = left + (titleWidth(label.title) + SPACE) * scale;
    if (detail) pen.text(detail, after, y, { fill: faint, size: DETAIL_SIZE * scale });
  }
}

/** The node is in the model, but not in what ran. */
function isAbsent({ box }: Figure): boolean {
  const fate = box.step?.node?.fate;
  return fate === "folded" || fate === "removed";
}

/** Views draw once, through a pen. One pen paints a canvas, and the other writes the same picture as SVG. */

import { FONT } from "../theme";

export interface Style {
  fill?: string;
  stroke?: string;
  width?: number;
  opacity?: number;
  dashed?: boolean;
}

export interface TextStyle {
  fill: string;
  size: number;
  bold?: boolean;
  align?: "start" | "middle" | "end";
}

export interface Pen {
  box(x: number, y: number, width: number, height: number, style: Style, radius?: number): void;
  /** `path` is SVG path data. Many shapes of one style draw fastest as one path. */
  path(path: string, style: Style): void;
  /** `y` is the middle of the line. */
  text(text: string, x: number, y: number, style: TextStyle): void;
}

export class CanvasPen implements Pen {
  private font = "";

  constructor(readonly context: CanvasRenderingContext2D) {
    context.textBaseline = "middle";
  }

  box(x: number, y: number, width: number, height: number, style: Style, radius = 0): void {
    if (!radius && !style.stroke && style.fill) {
      this.context.globalAlpha = style.opacity ?? 1;
      this.context.fillStyle = style.fill;
      this.context.fillRect(x, y, width, height);
      return;
    }
    const shape = new Path2D();
    shape.roundRect(x, y, width, height, radius);
    this.paint(shape, style);
  }

  path(path: string, style: Style): void {
    this.paint(new Path2D(path), style);
  }

  text(text: string, x: number, y: number, { fill, size, bold, align = "start" }: TextStyle): void {
    const font = `${bold ? 600 : 400} ${size}px ${FONT}`;
    if (font !== this.font) this.context.font = this.font = font;
    this.context.globalAlpha = 1;
    this.context.fillStyle = fill;
    this.context.textAlign = align === "middle" ? "center" : align;
    this.context.fillText(text, x, y);
  }

  private paint(shape: Path2D, { fill, stroke, width = 1, opacity = 1, dashed }: Style): void {
    const { context } = this;
    context.globalAlpha = opacity;
    if (fill) {
      context.fillStyle = fill;
      context.fill(shape);
    }
    if (stroke) {
      context.strokeStyle = stroke;
      context.lineWidth = width;
      context.setLineDash(dashed ? [4, 3] : []);
      context.stroke(shape);
    }
  }
}

export class SvgPen implements Pen {
  private readonly elements: string[] = [];

  box(x: number, y: number, width: number, height: number, style: Style, radius = 0): void {
    this.elements.push(`<rect${attributes({ x, y, width, height, rx: radius, ...paint(style) })}/>`);
  }

  path(path: string, style: Style): void {
    this.elements.push(`<path${attributes({ d: path, ...paint(style) })}/>`);
  }

  text(text: string, x: number, y: number, { fill, size, bold, align }: TextStyle): void {
    const style = { fill, "font-size": size, "font-weight": bold ? 600 : undefined, "text-anchor": align };
    this.elements.push(`<text${attributes({ x, y, dy: "0.35em", ...style })}>${escapeXml(text)}</text>`);
  }

  document(width: number, height: number, background: string): string {
    const root = attributes({ width, height, viewBox: `0 0 ${width} ${height}`, "font-family": FONT });
    const sheet = `<rect${attributes({ width, height, fill: background })}/>`;
    return `<svg xmlns="http://www.w3.org/2000/svg"${root}>${sheet}\n${this.elements.join("\n")}</svg>`;
  }
}

function paint({ fill = "none", stroke, width, opacity, dashed }: Style) {
  return { fill, stroke, "stroke-width": width, opacity, "stroke-dasharray": dashed ? "4 3" : undefined };
}

function attributes(values: Record<string, string | number | undefined>): string {
  const given = Object.entries(values).filter(([, value]) => value !== undefined);
  return given.map(([name, value]) => ` ${name}="${escapeXml(String(value))}"`).join("");
}

/** XML cannot hold control characters at all, even escaped. */
function escapeXml(text: string): string {
  return text.replace(/\p{Cc}/gu, " ").replace(/[&<>"]/g, (character) => `&#${character.charCodeAt(0)};`);
}

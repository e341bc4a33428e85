/**
 * A canvas that fills its parent, redraws when a signal that `draw` reads changes, and turns the mouse, touch and
 * keyboard into pans, zooms and picks.
 *
 * The wheel scrolls the page until the canvas has focus, so that a report in a notebook never traps the reader.
 */

import { effect, useSignal } from "@preact/signals";
import type { ComponentChildren } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { CanvasPen } from "./pen";

export interface Point {
  x: number;
  y: number;
}

export interface Size {
  width: number;
  height: number;
}

/** All positions are in CSS pixels from the canvas's corner. */
interface Props {
  label: string;
  draw: (pen: CanvasPen, size: Size) => void;
  onPan: (dx: number, dy: number) => void;
  onZoom: (factor: number, about: Point) => void;
  onPick: (at: Point, event: MouseEvent) => void;
  onDoubleClick?: (at: Point) => void;
  /** Lines of a tooltip. */
  describe?: (at: Point) => string[] | null;
  /** Return true for a key that was used. Otherwise arrows pan, and + and - zoom. */
  onKey?: (event: KeyboardEvent) => boolean;
  onResize?: (size: Size) => void;
  children?: ComponentChildren;
}

const DRAG_THRESHOLD = 4;
const KEY_STEP = 60;
const ARROWS: Record<string, [number, number]> = {
  ArrowLeft: [1, 0],
  ArrowRight: [-1, 0],
  ArrowUp: [0, 1],
  ArrowDown: [0, -1],
};
const ZOOM_KEYS: Record<string, number> = { "+": 1.3, "=": 1.3, "-": 1 / 1.3 };

export function Surface(props: Props) {
  const canvas = useRef<HTMLCanvasElement>(null);
  const latest = useRef(props);
  latest.current = props;
  const size = useSignal<Size>({ width: 0, height: 0 });
  const tip = useSignal<{ at: Point; lines: string[] } | null>(null);
  const drag = useRef<{ last: Point; distance: number } | null>(null);

  useLayoutEffect(() => {
    const element = canvas.current!;
    const measure = () => {
      const { clientWidth: width, clientHeight: height } = element;
      if (!width || (width === size.peek().width && height === size.peek().height)) return;
      latest.current.onResize?.({ width, height });
      size.value = { width, height };
    };
    const observer = new ResizeObserver(measure);
    observer.observe(element);
    measure();
    return () => observer.disconnect();
  }, []);

  useLayoutEffect(() => effect(() => paint(canvas.current!, size.value, props.draw)), [props.draw]);

  const onWheel = (event: WheelEvent) => {
    const zooms = event.ctrlKey || event.metaKey;
    if (!zooms && document.activeElement !== canvas.current) return;
    event.preventDefault();
    tip.value = null;
    const pixels = event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : 20;
    if (zooms) props.onZoom(Math.exp(-Math.max(-40, Math.min(40, event.deltaY * pixels)) / 120), pointOf(event));
    else props.onPan(-event.deltaX * pixels, -event.deltaY * pixels);
  };

  const onPointerMove = (event: PointerEvent) => {
    const at = pointOf(event);
    const lines = drag.current ? null : props.describe?.(at);
    tip.value = lines ? { at, lines } : null;
    if (!drag.current) return;
    const [dx, dy] = [at.x - drag.current.last.x, at.y - drag.current.last.y];
    drag.current = { last: at, distance: drag.current.distance + Math.hypot(dx, dy) };
    props.onPan(dx, dy);
  };

  const onKeyDown = (event: KeyboardEvent) => {
    const [arrow, zoom] = [ARROWS[event.key], ZOOM_KEYS[event.key]];
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    if (!props.onKey?.(event)) {
      if (arrow) props.onPan(arrow[0] * KEY_STEP, arrow[1] * KEY_STEP);
      else if (zoom) props.onZoom(zoom, { x: size.value.width / 2, y: size.value.height / 2 });
      else if (event.key === "Escape") canvas.current!.blur();
      else return;
    }
    event.preventDefault();
  };

  return (
    <div class="qp-surface">
      <canvas
        ref={canvas}
        tabIndex={0}
        aria-label={props.label}
        onWheel={onWheel}
        onKeyDown={onKeyDown}
        onPointerDown={(event) => {
          if (event.button !== 0) return;
          event.currentTarget.setPointerCapture(event.pointerId);
          drag.current = { last: pointOf(event), distance: 0 };
        }}
        onPointerMove={onPointerMove}
        onPointerUp={(event) => {
          if (drag.current && drag.current.distance < DRAG_THRESHOLD) props.onPick(pointOf(event), event);
          drag.current = null;
        }}
        onPointerCancel={() => {
          drag.current = null;
        }}
        onPointerLeave={() => {
          tip.value = null;
        }}
        onDblClick={(event) => props.onDoubleClick?.(pointOf(event))}
      />
      {props.children}
      {tip.value && <Tip {...tip.value} within={size.value} />}
    </div>
  );
}

function Tip({ at, lines, within }: { at: Point; lines: string[]; within: Size }) {
  const side = at.x < within.width / 2 ? { left: `${at.x + 14}px` } : { right: `${within.width - at.x + 14}px` };
  const level = at.y < within.height / 2 ? { top: `${at.y + 14}px` } : { bottom: `${within.height - at.y + 14}px` };
  return (
    <div class="qp-tip" style={{ ...side, ...level }}>
      {lines.map((line, index) => (
        <div key={index}>{line}</div>
      ))}
    </div>
  );
}

const pointOf = (event: MouseEvent): Point => ({ x: event.offsetX, y: event.offsetY });

function paint(canvas: HTMLCanvasElement, size: Size, draw: Props["draw"]): void {
  if (!size.width) return;
  const [width, height] = [Math.round(size.width * devicePixelRatio), Math.round(size.height * devicePixelRatio)];
  if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
  const context = canvas.getContext("2d")!;
  context.reset();
  context.scale(devicePixelRatio, devicePixelRatio);
  draw(new CanvasPen(context), size);
}

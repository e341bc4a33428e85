/** The whole graph in a strip. Models are far taller than wide, so the two directions have their own scales. */

import { useSignalEffect } from "@preact/signals";
import { useRef } from "preact/hooks";
import { centred, isInView, toGraph, toScreen } from "./camera";
import { mix } from "./colours";
import type { Navigator } from "./navigator";

const SIZE = { width: 128, height: 640 };

export function Minimap({ navigator }: { navigator: Navigator }) {
  const canvas = useRef<HTMLCanvasElement>(null);
  useSignalEffect(() => paint(canvas.current!.getContext("2d")!, navigator));

  const [bounds, camera, view] = [navigator.scene.value!.bounds, navigator.camera.value, navigator.view.value];
  const move = (event: PointerEvent) => {
    if (event.buttons !== 1) return;
    const element = canvas.current!;
    element.setPointerCapture(event.pointerId);
    const x = (event.offsetX / element.clientWidth) * bounds.width;
    const y = (event.offsetY / element.clientHeight) * bounds.height;
    navigator.camera.value = centred({ x, y }, camera.scale, bounds, view);
  };
  const [start, end] = [toGraph(camera, { x: 0, y: 0 }), toGraph(camera, { x: view.width, y: view.height })];
  const margins = [
    start.y / bounds.height,
    1 - end.x / bounds.width,
    1 - end.y / bounds.height,
    start.x / bounds.width,
  ];
  return (
    <div class="qp-minimap" title="Minimap" hidden={isInView(toScreen(camera, bounds), view)}>
      <canvas ref={canvas} {...SIZE} onPointerDown={move} onPointerMove={move} />
      <i style={{ inset: margins.map((part) => `${100 * Math.max(0, part)}%`).join(" ") }} />
    </div>
  );
}

/** Costly boxes go on top, since hundreds can share a pixel. */
function paint(context: CanvasRenderingContext2D, navigator: Navigator): void {
  const { scene, colouring, theme, selected, matches } = navigator.picture.value!;
  const { costs, scale } = scene.wording;
  const [across, down] = [SIZE.width / scene.bounds.width, SIZE.height / scene.bounds.height];
  const cards = scene.figures.filter((figure) => !figure.isOpen);
  const ranked = cards.map((figure) => ({ figure, share: costs.on(scale, figure.box)?.share ?? 0 }));
  const unknown = mix(theme.border, theme.muted, 0.4);
  context.reset();
  for (const { figure } of ranked.sort((a, b) => a.share - b.share)) {
    const isMarked = selected.has(figure) || matches.has(figure);
    context.fillStyle = isMarked ? theme.accent : (colouring.colours[figure.index] ?? unknown);
    const [width, height] = [Math.max(4, figure.width * across), Math.max(2, figure.height * down)];
    context.fillRect(figure.x * across, figure.y * down, width, height);
  }
}

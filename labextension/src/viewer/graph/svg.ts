/** Export the whole scene at full size, with its legend. */

import { download } from "../parts/download";
import { SvgPen } from "../parts/pen";
import { drawScene, type Picture } from "./draw";
import { DETAIL_SIZE, detailWidth, INSET, SPACE } from "./measure";

export function exportSvg(picture: Picture): void {
  const { scene, colouring, theme } = picture;
  const pen = new SvgPen();
  drawScene(pen, picture, { x: 0, y: 0, scale: 1 }, scene.bounds);

  // The whole graph is a group with no title, so its header is free for the legend.
  let x = INSET;
  const write = (text: string) => {
    pen.text(text, x, INSET, { fill: theme.muted, size: DETAIL_SIZE });
    x += detailWidth(text) + SPACE;
  };
  write(colouring.caption);
  for (const [fill, text] of colouring.legend) {
    pen.box(x, INSET - SPACE / 2, SPACE, SPACE, { fill, stroke: theme.border });
    x += 1.5 * SPACE;
    write(text);
  }
  const [width, height] = [Math.ceil(Math.max(x, scene.bounds.width)), Math.ceil(scene.bounds.height)];
  download("graph.svg", "image/svg+xml", pen.document(width, height, theme.background));
}

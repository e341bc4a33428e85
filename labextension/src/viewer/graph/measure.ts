/** The size of a box, from its text. */

import { FONT } from "../theme";
import type { Label } from "./labels";
import { type Box, isGroup } from "./tree";

export const TITLE_SIZE = 13;
export const DETAIL_SIZE = 11;
export const INSET = 11;
export const LINE = 16;
export const SPACE = 9;
/** Room for the arrow that opens and closes a group. */
export const ARROW = 14;

/** Measuring each label would take longer than the layout, so each character is measured once. */
function ruler(font: string): (text: string) => number {
  const widths = new Map<string, number>();
  const measure = (character: string) => {
    const context = new OffscreenCanvas(1, 1).getContext("2d")!;
    context.font = font;
    widths.set(character, context.measureText(character).width);
    return widths.get(character)!;
  };
  return (text) => {
    let width = 0;
    for (const character of text) width += widths.get(character) ?? measure(character);
    return width;
  };
}

export const titleWidth = ruler(`600 ${TITLE_SIZE}px ${FONT}`);
export const detailWidth = ruler(`400 ${DETAIL_SIZE}px ${FONT}`);

export function sizeOf(box: Box, label: Label, isOpen: boolean): { width: number; height: number } {
  const spaced = (text: string) => (text ? SPACE + detailWidth(text) : 0);
  const first = (isGroup(box) ? ARROW : 0) + titleWidth(label.title) + spaced(label.name);
  const second = detailWidth(label.figure) + (label.aside ? SPACE + spaced(label.aside) : 0);
  const text = isOpen ? first + SPACE + spaced(label.figure) : Math.max(first, second, detailWidth(label.warning));
  const lines = 1 + (second ? 1 : 0) + (label.warning ? 1 : 0);
  return { width: Math.ceil(Math.max(text, 40) + 2 * INSET + 2), height: lines * LINE + (isGroup(box) ? 16 : 10) };
}

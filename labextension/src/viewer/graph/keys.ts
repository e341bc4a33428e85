/** Arrows move the selection: up and down along edges, left and right to the nearest box on that side. */

import type { Navigator } from "./navigator";
import type { Figure, Scene } from "./scene";

const middle = (figure: Figure) => figure.x + figure.width / 2;

function beside(side: number) {
  return (from: Figure, { figures }: Scene) =>
    figures.filter((to) => !to.isOpen && side * (middle(to) - middle(from)) > from.width / 2);
}

const childrenOf = (group: Figure, { figures }: Scene) => figures.filter(({ box }) => box.parent === group.box);

const MOVES: Record<string, (from: Figure, scene: Scene) => Figure[]> = {
  ArrowUp: (from) => from.incoming.map((edge) => edge.from),
  ArrowDown: (from, scene) => (from.isOpen ? childrenOf(from, scene) : from.outgoing.map((edge) => edge.to)),
  ArrowLeft: beside(-1),
  ArrowRight: beside(1),
  Backspace: ({ box }, scene) => (box.parent?.parent ? [scene.figureOf(box.parent)!] : []),
};

/** Returns whether the key was used. With Shift, arrows are left to pan. */
export function handleKey(navigator: Navigator, { key, shiftKey }: KeyboardEvent): boolean {
  const scene = navigator.scene.value;
  if (!scene || shiftKey || !(key in MOVES || key === "Enter")) return false;
  const from = scene.figureOf(navigator.cursor.value);
  if (!from) navigator.goTo(navigator.hottest() ?? scene.figures[1]?.box ?? null);
  else if (key === "Enter") navigator.toggle(from.box);
  else {
    const distance = (to: Figure) => Math.abs(middle(to) - middle(from)) + 3 * Math.abs(to.y - from.y);
    const [nearest] = MOVES[key]!(from, scene).sort((a, b) => distance(a) - distance(b));
    if (nearest) {
      navigator.select(nearest.box);
      navigator.keepInView(nearest);
    }
  }
  return true;
}

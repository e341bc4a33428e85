/**
 * The Graph tab. A model's rows become steps (`flow`), which nest in boxes (`tree`) with rolled-up costs (`cost`).
 * The boxes that show make a `scene`, which a worker lays out (`layout/`) and a pen draws (`draw`).
 */

import { useCallback, useLayoutEffect, useMemo } from "preact/hooks";
import type { Workload } from "../data/types";
import { useBusy } from "../parts/busy";
import { Legend } from "../parts/controls";
import type { Pen } from "../parts/pen";
import { type Point, type Size, Surface } from "../parts/Surface";
import { type Store, useStore } from "../store";
import { toGraph } from "./camera";
import { drawScene } from "./draw";
import { GraphActions, GraphToolbar } from "./GraphToolbar";
import { handleKey } from "./keys";
import { describe } from "./labels";
import { LayoutClient } from "./layout/client";
import { Minimap } from "./Minimap";
import { ARROW, INSET } from "./measure";
import { Navigator } from "./navigator";
import { Subject } from "./subject";
import { isGroup } from "./tree";

const HELP =
  "Graph. Arrows move the selection, Enter opens or closes a group, and Backspace selects the group around. " +
  "Shift and arrows pan; plus and minus zoom.";

const visits = new WeakMap<Store, { workload: Workload; navigator: Navigator }>();

/** The graph is as the user left it when they come back from another tab. */
function navigatorOf(store: Store): Navigator {
  const workload = store.workload.peek();
  if (visits.get(store)?.workload !== workload) {
    visits.set(store, { workload, navigator: new Navigator(store, new Subject(store)) });
  }
  return visits.get(store)!.navigator;
}

export function Graph() {
  const store = useStore();
  const navigator = useMemo(() => navigatorOf(store), [store]);
  useLayoutEffect(() => navigator.start(new LayoutClient()), [navigator]);
  useBusy(navigator.isBusy.value);
  const colouring = navigator.colouring.value;
  return (
    <div class="qp-graph">
      <GraphToolbar navigator={navigator} />
      {navigator.failure.value && (
        <p role="alert" class="qp-alert">
          The graph cannot be laid out: {navigator.failure.value}
        </p>
      )}
      <Canvas navigator={navigator} />
      <div class="qp-graph-footer">
        <div class="qp-graph-key">
          {colouring?.caption && <span>{colouring.caption}</span>}
          <Legend items={colouring?.legend ?? []} />
        </div>
        <GraphActions navigator={navigator} />
      </div>
      <Announcement navigator={navigator} />
    </div>
  );
}

function Canvas({ navigator }: { navigator: Navigator }) {
  const draw = useCallback(
    (pen: Pen, size: Size) => {
      const picture = navigator.picture.value;
      if (picture) drawScene(pen, picture, navigator.camera.value, size);
    },
    [navigator],
  );
  const isOnArrow = (at: Point) => {
    const [figure, { x, scale }] = [navigator.figureAt(at), navigator.camera.value];
    return figure && isGroup(figure.box) && (at.x - x) / scale - figure.x < INSET + ARROW;
  };
  const toggle = (at: Point) => {
    const figure = navigator.figureAt(at);
    if (figure) navigator.toggle(figure.box);
  };
  const pick = (at: Point) => {
    if (navigator.isBusy.value) return;
    if (isOnArrow(at)) toggle(at);
    else navigator.select(navigator.figureAt(at)?.box ?? null);
  };
  const tip = (at: Point) => {
    const figure = navigator.figureAt(at);
    if (!figure) return null;
    const hint = isGroup(figure.box) ? [`Double-click to ${figure.isOpen ? "collapse" : "expand"}`] : [];
    return [...describe(figure.box, navigator.scene.value!.wording), ...hint];
  };
  // The first click can open the properties panel and move the graph, so the second acts on what the first picked.
  const togglePicked = (at: Point) => {
    const box = navigator.cursor.value;
    if (box && !isOnArrow(at)) navigator.toggle(box);
  };
  return (
    <Surface
      label={HELP}
      draw={draw}
      describe={tip}
      onPan={(dx, dy) => navigator.pan(dx, dy)}
      onZoom={(factor, about) => navigator.zoom(factor, about)}
      onPick={pick}
      onDoubleClick={togglePicked}
      onKey={(event) => handleKey(navigator, event)}
      onResize={(size) => navigator.resize(size)}
    >
      {navigator.scene.value && <Minimap navigator={navigator} />}
      <Whereabouts navigator={navigator} />
    </Surface>
  );
}

/** Names the innermost group whose header has scrolled away. */
function Whereabouts({ navigator }: { navigator: Navigator }) {
  const top = toGraph(navigator.camera.value, { x: navigator.view.value.width / 2, y: 0 });
  const group = navigator.scene.value?.figures.findLast(
    ({ isOpen, x, y, width, height }) => isOpen && x < top.x && top.x < x + width && y < top.y && top.y < y + height,
  );
  if (!group?.box.parent) return null;
  return (
    <p class="qp-graph-whereabouts">
      <b>{group.box.fullName}</b> {group.label.figure}
    </p>
  );
}

function Announcement({ navigator }: { navigator: Navigator }) {
  const scene = navigator.scene.value;
  const figure = scene?.figureOf(navigator.cursor.value);
  const state = figure && isGroup(figure.box) ? [figure.isOpen ? "Expanded" : "Collapsed"] : [];
  return (
    <p class="qp-graph-status" aria-live="polite">
      {figure && [...describe(figure.box, scene!.wording), ...state].join(". ")}
    </p>
  );
}

import { useSignal } from "@preact/signals";
import { useCallback, useLayoutEffect, useMemo } from "preact/hooks";
import { groupBy } from "../operators/levels";
import { Button, Choice, Legend, Toolbar } from "../parts/controls";
import { download } from "../parts/download";
import { type Pen, SvgPen } from "../parts/pen";
import { Surface } from "../parts/Surface";
import { useStore } from "../store";
import { colourOf, drawTimeline } from "./draw";
import type { Arrangement, EventBar } from "./tracks";
import { View } from "./view";
import { captionOf, describeBar, describePoint, inferenceOptions } from "./words";

const ARRANGEMENTS: [Arrangement, string][] = [
  ["modules", "Modules"],
  ["lanes", "Threads and units"],
  ["types", "Op types"],
];
const CAPTION_HEIGHT = 26;

export function Timeline() {
  const store = useStore();
  const { timelines, clock_mhz } = store.workload.value;
  const chosen = useSignal(timelines[0]!);
  const timeline = chosen.value;
  const view = useMemo(() => new View(store, timeline), [store, timeline]);
  const caption = captionOf(timeline, clock_mhz);
  return (
    <>
      <Toolbar>
        {timelines.length > 1 && (
          <Choice
            label="Timeline"
            options={timelines.map((option) => [option, option.title] as const)}
            value={timeline}
            onChange={(option) => {
              chosen.value = option;
            }}
          />
        )}
        <Choices view={view} />
        <div class="qp-timeline-actions">
          <Button label="Fit" onClick={() => view.fit()} />
          <Button label="Export SVG" onClick={() => download("timeline.svg", "image/svg+xml", toSvg(view, caption))} />
        </div>
      </Toolbar>
      <Plot key={timelines.indexOf(timeline)} view={view} />
      <div class="qp-timeline-notes">
        <Families events={view.events.value} />
        <p>{caption} Ctrl + scroll zooms; drag pans.</p>
      </div>
    </>
  );
}

function Choices({ view }: { view: View }) {
  const [inference, partition] = [view.inference.value, view.partition.value];
  return (
    <>
      <Choice
        label="Inference"
        options={inferenceOptions(view.timeline)}
        value={inference}
        onChange={(option) => view.show(option, partition)}
      />
      {view.partitions.length > 1 && (
        <Choice<string | null>
          label="Partition"
          options={[[null, "All"], ...view.partitions.map((name) => [name, name] as const)]}
          value={partition}
          onChange={(option) => view.show(inference, option)}
        />
      )}
      <Choice
        label="Rows"
        options={ARRANGEMENTS.filter(([name]) => name !== "modules" || view.hasModules)}
        value={view.arrangement.value}
        onChange={(option) => {
          view.arrangement.value = option;
        }}
      />
    </>
  );
}

function Plot({ view }: { view: View }) {
  const selection = useStore().selection.value;
  useLayoutEffect(() => view.revealSelection(), [view, selection]);
  const draw = useCallback((pen: Pen) => drawTimeline(pen, view.picture()), [view]);
  // With Shift the arrows are left to pan.
  const onKey = ({ key, shiftKey }: KeyboardEvent) => {
    if (shiftKey || (key !== "ArrowLeft" && key !== "ArrowRight")) return false;
    view.step(key === "ArrowRight" ? 1 : -1);
    return true;
  };
  const cursor = view.cursor.value;
  return (
    <Surface
      label="Timeline. Left and right arrows step through events, or pan with Shift. Plus and minus zoom."
      draw={draw}
      onPan={(dx, dy) => view.pan(dx, dy)}
      onZoom={(factor, about) => view.zoom(factor, about)}
      onPick={(at, event) => view.pick(view.barAt(at), event.ctrlKey || event.metaKey)}
      onDoubleClick={(at) => view.zoomTo(view.barAt(at))}
      describe={(at) => describePoint(view, at)}
      onKey={onKey}
      onResize={(size) => {
        view.size.value = size;
      }}
    >
      <p class="qp-timeline-spoken" role="status">
        {cursor && describeBar(view.timeline, cursor).join(", ")}
      </p>
    </Surface>
  );
}

function Families({ events }: { events: EventBar[] }) {
  const items = useMemo(() => {
    const nameOf = ({ kind, op }: EventBar) => (kind === "compute" ? (op?.family ?? "Other") : kind);
    return [...groupBy(events, colourOf)].map(
      ([colour, own]) => [colour, [...new Set(own.map(nameOf))].join(", ")] as const,
    );
  }, [events]);
  return <Legend items={items} />;
}

/** The range in view, with every lane. */
function toSvg(view: View, caption: string): string {
  const [pen, picture] = [new SvgPen(), view.picture()];
  const { scene, theme } = picture;
  drawTimeline(pen, { ...picture, scroll: 0, height: scene.contentHeight });
  pen.text(caption, 10, scene.contentHeight + CAPTION_HEIGHT / 2, { fill: theme.muted, size: 10 });
  return pen.document(scene.size.width, scene.contentHeight + CAPTION_HEIGHT, theme.background);
}

import { useSignal } from "@preact/signals";
import { useLayoutEffect, useRef } from "preact/hooks";
import type { Spec } from "../data/types";
import type { Theme } from "../theme";
import { useBusy } from "./busy";
import { drawChart } from "./vega";

interface Props {
  spec: Spec;
  theme: Theme;
  /** Take the width of the parent, whatever the chart asks for. */
  fill?: boolean;
  onPick?: (datum: Record<string, unknown>) => void;
}

export function Chart({ spec, theme, fill, onPick }: Props) {
  const element = useRef<HTMLDivElement>(null);
  const width = useSignal(0);
  const drawn = useSignal<Spec | null>(null);
  const failure = useSignal("");
  useBusy(drawn.value !== spec);

  useLayoutEffect(() => {
    const observer = new ResizeObserver(() => {
      width.value = (fill ? element.current?.clientWidth : 1) || width.peek();
    });
    observer.observe(element.current!);
    return () => observer.disconnect();
  }, [fill]);

  useLayoutEffect(() => {
    if (!width.value) return;
    const sized = fill ? { ...spec, width: width.value, autosize: { type: "fit-x", contains: "padding" } } : spec;
    const view = drawChart(element.current!, sized, theme);
    view
      .then((chart) => chart.addEventListener("click", (_, item) => item?.datum && onPick?.(item.datum)))
      .catch((error) => {
        failure.value = `This chart cannot be drawn: ${error.message}`;
      })
      .finally(() => {
        drawn.value = spec;
      });
    return () => void view.then((chart) => chart.finalize()).catch(() => {});
  }, [spec, theme, width.value]);

  return (
    <div class="qp-chart">
      <div ref={element} />
      {failure.value && <p role="alert">{failure.value}</p>}
    </div>
  );
}

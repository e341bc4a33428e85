/** Cell outputs. They are data, not code, so they also draw in an untrusted notebook with no kernel. */

import type { IRenderMime } from "@jupyterlab/rendermime-interfaces";
import type { Payload } from "../../viewer/data/decode";
import type { Spec } from "../../viewer/data/types";
import { EXPAND_EVENT, ViewerWidget } from "./widgets";

const REPORT = "application/vnd.qprof.report.v1+json";
const CHART = "application/vnd.qprof.chart.v1+json";
const AHEAD_OF_HTML = 40;

class Output extends ViewerWidget implements IRenderMime.IRenderer {
  constructor(private readonly mimeType: string) {
    super();
  }

  renderModel({ data }: IRenderMime.IMimeModel): Promise<void> {
    const content: unknown = data[this.mimeType];
    const onExpand = () => document.dispatchEvent(new CustomEvent(EXPAND_EVENT, { detail: content }));
    return this.display(({ mountChart, mountReport }) =>
      this.mimeType === CHART
        ? mountChart(this.node, content as Spec)
        : mountReport(this.node, content as Payload, { onExpand }),
    );
  }
}

const extension: IRenderMime.IExtension = {
  id: "qprof-jupyter:renderers",
  rank: AHEAD_OF_HTML,
  dataType: "json",
  rendererFactory: { safe: true, mimeTypes: [REPORT, CHART], createRenderer: ({ mimeType }) => new Output(mimeType) },
};

export default extension;

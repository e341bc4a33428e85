/** The viewer as a Lumino widget. Its code is loaded when the first report appears, not when JupyterLab starts. */

import { Widget } from "@lumino/widgets";
import type { Payload } from "../../viewer/data/decode";
import type { Viewer } from "../../viewer/mount";

type Mount = typeof import("../../viewer/mount");

/** Renderers cannot reach the application, so they ask the plugin for a tab through the page. */
export const EXPAND_EVENT = "qprof:expand";

export class ViewerWidget extends Widget {
  private viewer: Viewer | null = null;

  async display(mount: (module: Mount) => Viewer | Promise<Viewer>): Promise<void> {
    const module = await import("../../viewer/mount");
    this.viewer?.dispose();
    this.viewer = await mount(module);
    if (this.isDisposed) this.viewer.dispose();
  }

  displayFullSize(payload: Payload | Promise<Payload>): Promise<void> {
    Promise.resolve(payload).catch(() => {}); // the viewer shows the error, once its code has loaded
    return this.display(({ mountReport }) => mountReport(this.node, payload, { fullSize: true }));
  }

  override dispose(): void {
    this.viewer?.dispose();
    super.dispose();
  }
}

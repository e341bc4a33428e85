/** Opens a cell's report in a tab of its own. */

import type { JupyterFrontEnd, JupyterFrontEndPlugin } from "@jupyterlab/application";
import { Widget } from "@lumino/widgets";
import type { Payload } from "../../viewer/data/decode";
import { EXPAND_EVENT, ViewerWidget } from "./widgets";

let opened = 0;

function openTab(app: JupyterFrontEnd, payload: Payload): void {
  const widget = new ViewerWidget();
  widget.id = `qprof-report-${++opened}`;
  Object.assign(widget.title, { label: "Profile", closable: true });
  app.shell.add(widget, "main");
  if (widget.isAttached) app.shell.activateById(widget.id);
  else fillScreen(widget);
  void widget.displayFullSize(payload);
}

/** Notebook 7 has room for one document only. */
function fillScreen(widget: Widget): void {
  Widget.attach(widget, document.body);
  widget.node.onfullscreenchange = () => document.fullscreenElement || widget.dispose();
  widget.node.requestFullscreen().catch(() => widget.dispose());
}

const plugin: JupyterFrontEndPlugin<void> = {
  id: "qprof-jupyter:tabs",
  description: "Opens profiles in tabs.",
  autoStart: true,
  activate(app) {
    document.addEventListener(EXPAND_EVENT, (event) => openTab(app, (event as CustomEvent<Payload>).detail));
  },
};

export default plugin;

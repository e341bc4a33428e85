/** Opens profiles in tabs: a cell's report, a `.qprof` on double-click, and anything else from the context menu. */

import type { JupyterFrontEnd, JupyterFrontEndPlugin } from "@jupyterlab/application";
import { PathExt } from "@jupyterlab/coreutils";
import { ABCWidgetFactory, type DocumentRegistry, DocumentWidget } from "@jupyterlab/docregistry";
import { IFileBrowserFactory } from "@jupyterlab/filebrowser";
import { Widget } from "@lumino/widgets";
import type { Payload } from "../../viewer/data/decode";
import { fetchReport } from "./server";
import { EXPAND_EVENT, ViewerWidget } from "./widgets";

const OPEN = "qprof-jupyter:open";
const FILE_TYPE = "qprof";

let opened = 0;

function openTab(app: JupyterFrontEnd, label: string, payload: Payload | Promise<Payload>): void {
  const widget = new ViewerWidget();
  widget.id = `qprof-report-${++opened}`;
  Object.assign(widget.title, { label, closable: true });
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

class SavedProfiles extends ABCWidgetFactory<DocumentWidget> {
  protected createNewWidget(context: DocumentRegistry.Context): DocumentWidget {
    const content = new ViewerWidget();
    void content.displayFullSize(fetchReport(context.localPath));
    return new DocumentWidget({ content, context });
  }
}

const plugin: JupyterFrontEndPlugin<void> = {
  id: "qprof-jupyter:tabs",
  description: "Opens profiles in tabs.",
  autoStart: true,
  optional: [IFileBrowserFactory],
  activate(app, browsers: IFileBrowserFactory | null) {
    document.addEventListener(EXPAND_EVENT, (event) => openTab(app, "Profile", (event as CustomEvent<Payload>).detail));

    app.docRegistry.addFileType({ name: FILE_TYPE, extensions: [".qprof"], fileFormat: "base64" });
    const fileTypes = [FILE_TYPE];
    app.docRegistry.addWidgetFactory(
      new SavedProfiles({ name: "qprof", modelName: "base64", fileTypes, defaultFor: fileTypes, readOnly: true }),
    );

    app.commands.addCommand(OPEN, {
      label: "Open as Profile",
      describedBy: { args: { type: "object", properties: {} } },
      execute() {
        for (const { path } of browsers?.tracker.currentWidget?.selectedItems() ?? []) {
          openTab(app, PathExt.basename(path), fetchReport(path));
        }
      },
    });
    app.contextMenu.addItem({ command: OPEN, selector: ".jp-DirListing-item", rank: 2 });
  },
};

export default plugin;

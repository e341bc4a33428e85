/** What a host calls. The viewer knows nothing of Jupyter. */

import { effect, type Signal, signal } from "@preact/signals";
import { type ComponentChild, render } from "preact";
import { App } from "./App";
import { decodeReport, type Payload } from "./data/decode";
import type { Spec } from "./data/types";
import { Chart } from "./parts/Chart";
import { Store, StoreContext } from "./store";
import styles from "./styles.css?text";
import { DARK, FONT, LIGHT, type Theme } from "./theme";

export interface Options {
  /** Take the whole height of the element, as in a tab or a page of its own. */
  fullSize?: boolean;
  onExpand?: () => void;
}

export interface Viewer {
  /** Null where the payload could not be read, and a message is shown instead. */
  store: Store | null;
  dispose(): void;
}

export async function mountReport(
  element: HTMLElement,
  payload: Payload | Promise<Payload>,
  options: Options = {},
): Promise<Viewer> {
  const { theme, show, dispose } = frame(element, options.fullSize ? "qp-report qp-full" : "qp-report");
  show(<p class="qp-page qp-muted">Reading the profile…</p>);
  try {
    const report = await decodeReport(await payload);
    const store = new Store(report, report.workloads[0]!, theme);
    show(
      <StoreContext.Provider value={store}>
        <App onExpand={options.onExpand} />
      </StoreContext.Provider>,
    );
    return { store, dispose };
  } catch (error) {
    const cause =
      error instanceof TypeError ? `This report's data is damaged (${error.message}).` : (error as Error).message;
    show(
      <p role="alert" class="qp-alert">
        {cause}
      </p>,
    );
    return { store: null, dispose };
  }
}

export function mountChart(element: HTMLElement, spec: Spec): Viewer {
  const { theme, show, dispose } = frame(element, "qp-lone-chart");
  const Themed = () => <Chart spec={spec} theme={theme.value} />;
  show(<Themed />);
  return { store: null, dispose };
}

function frame(element: HTMLElement, className: string) {
  const root = Object.assign(document.createElement("div"), { className: `qp ${className}` });
  // Typing here must not trigger a notebook's shortcuts, such as the one that deletes the cell.
  root.addEventListener("keydown", (event) => {
    const runsOrSaves = event.ctrlKey || event.metaKey || (event.shiftKey && event.key === "Enter");
    if (!runsOrSaves) event.stopPropagation();
  });
  element.replaceChildren(Object.assign(document.createElement("style"), { textContent: styles }), root);
  const [theme, stopWatching] = watchTheme();
  const stopPainting = effect(() => {
    const { dark, ...colours } = theme.value;
    root.style.colorScheme = dark ? "dark" : "light";
    for (const [name, value] of Object.entries({ ...colours, font: FONT }))
      root.style.setProperty(`--qp-${name}`, value);
  });
  return {
    theme,
    show: (content: ComponentChild) => render(content, root),
    dispose() {
      render(null, root);
      stopPainting();
      stopWatching();
    },
  };
}

/** The page's own theme where it states one, as JupyterLab and VS Code do, and otherwise the system's. */
function watchTheme(): [Signal<Theme>, () => void] {
  const system = matchMedia("(prefers-color-scheme: dark)");
  const current = () => {
    const { jpThemeLight, vscodeThemeKind } = document.body.dataset;
    if (jpThemeLight) return jpThemeLight === "false" ? DARK : LIGHT;
    return (vscodeThemeKind ? !vscodeThemeKind.includes("light") : system.matches) ? DARK : LIGHT;
  };
  const theme = signal(current());
  const update = () => {
    theme.value = current();
  };
  const observer = new MutationObserver(update);
  observer.observe(document.body, { attributes: true });
  system.addEventListener("change", update);
  const stop = () => {
    observer.disconnect();
    system.removeEventListener("change", update);
  };
  return [theme, stop];
}

/**
 * Draw a Vega-Lite chart. A chart may come from an untrusted notebook, so its expressions are interpreted and never
 * compiled, and it can neither load a URL nor add anything to the page.
 */

import { Error as ERRORS_ONLY, loader, logger, parse, View } from "vega";
import { expressionInterpreter } from "vega-interpreter";
import { type Config, compile, type TopLevelSpec } from "vega-lite";
import { Handler } from "vega-tooltip";
import type { Spec } from "../data/types";
import { FONT, type Theme } from "../theme";

const refuse = () => Promise.reject(new Error("Charts load nothing from outside the report."));
const offline = Object.assign(loader(), { load: refuse, sanitize: refuse });

export async function drawChart(element: HTMLElement, spec: Spec, theme: Theme): Promise<View> {
  const compiled = compile(withoutInputs(spec), { config: configFor(theme), logger: logger(ERRORS_ONLY) }).spec;
  const view = new View(parse({ ...compiled, background: "transparent" }, undefined, { ast: true }), {
    container: element,
    renderer: "svg",
    hover: true,
    loader: offline,
    expr: expressionInterpreter,
    tooltip: new Handler({ theme: theme.dark ? "dark" : "light", formatTooltip }).call,
  });
  return view.runAsync();
}

/** A binding names elements to create and attributes to give them. The string forms only bind scales and legends. */
function withoutInputs(spec: Spec): TopLevelSpec {
  return JSON.parse(
    JSON.stringify(spec, (key, value) => (key === "bind" && typeof value !== "string" ? undefined : value)),
  );
}

/** The default would show a field called `image` as one. */
function formatTooltip(value: unknown, asHtml: (value: unknown) => string): string {
  if (typeof value !== "object" || value === null) return asHtml(value);
  const rows = Object.entries(value).map(
    ([key, text]) => `<tr><td class="key">${asHtml(key)}</td><td class="value">${asHtml(text)}</td></tr>`,
  );
  return `<table>${rows.join("")}</table>`;
}

function configFor({ text, muted, border }: Theme): Config {
  const guide = { labelColor: muted, titleColor: muted, titleFontWeight: 400 as const };
  return {
    font: FONT,
    title: { color: text, subtitleColor: muted, anchor: "start", frame: "bounds", fontSize: 13, fontWeight: 600 },
    axis: { ...guide, gridColor: border, domainColor: border, tickColor: border },
    legend: guide,
    text: { color: text },
    view: { stroke: null },
  };
}

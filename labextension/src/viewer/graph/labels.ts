/** What a box says: on its face, in its tooltip, and to a screen reader. */

import type { Maybe } from "../data/types";
import { count, percent } from "../data/units";
import { type Costs, costText, type Scale } from "./cost";
import type { Step } from "./flow";
import { type Box, isGroup, stepsIn } from "./tree";

export interface Label {
  title: string;
  /** Beside the title. */
  name: string;
  figure: string;
  /** The shapes of its constants, beside the figure. */
  aside: string;
  warning: string;
}

export interface Wording {
  costs: Costs;
  scale: Maybe<Scale>;
  fullNames: boolean;
}

const SHORT_NAME = 22;
const FULL_NAME = 90;
const REASON = 44;
const NO_COST = { folded: "folded", removed: "removed", fused: "fused", kept: "", unknown: "" };

export function labelOf(box: Box, { costs, scale, fullNames }: Wording): Label {
  const { step } = box;
  const [cost] = costs.all(box, scale);
  const figure = cost ? costText(cost) : NO_COST[step?.node?.fate ?? "unknown"];
  const marked = cost && costs.isShared(box) ? `fused: ${figure}` : figure;
  if (step?.kind !== "step") {
    const title = keepEnd(fullNames ? box.fullName : box.name, fullNames ? FULL_NAME : 2 * SHORT_NAME);
    return { title, name: "", figure: marked, aside: step ? "" : sizeText(box), warning: fallbacksText(box) };
  }
  const weights = step.constants.filter((shape) => shape.includes("×"));
  return {
    title: keepStart(step.type, 2 * SHORT_NAME),
    name: fullNames ? keepEnd(step.name, FULL_NAME) : keepEnd(shortName(box, step), SHORT_NAME),
    figure: marked,
    aside: isGroup(box) ? sizeText(box) : keepStart(weights[0] ?? "", SHORT_NAME),
    warning: step.fallback ? `⚠ ${keepStart(reasonOf(step), REASON)}` : "",
  };
}

export function describe(box: Box, { costs, scale }: Wording): string[] {
  const { step } = box;
  const figures = costs.all(box, scale).map((cost) => {
    return `${cost.scale.name}${cost.scale.isEmulated ? " (emulated)" : ""}: ${costText(cost)}`;
  });
  if (!step) return [box.fullName, sizeText(box), ...figures, fallbacksText(box)].filter(Boolean);
  const shapes = (heading: string, list: Maybe<string>[]) =>
    list.some(Boolean) && `${heading}: ${list.map((shape) => shape ?? "?").join(", ")}`;
  const lines = [
    step.name,
    step.kind === "step" ? [step.type, step.device].filter(Boolean).join(" on ") : `Model ${step.kind}`,
    ...figures,
    costs.isShared(box) && `Shared by the ${costs.boxesOf.get(step.op!.op)!.length} nodes fused into ${step.op!.op}`,
    !step.op && NO_COST[step.node?.fate ?? "unknown"] && `The runtime ${step.node!.fate} this node`,
    step.op?.efficiency != null && `Efficiency: ${percent(step.op.efficiency)}`,
    step.op?.change != null && `Time in b over time in a: ${step.op.change.toFixed(2)}×`,
    shapes(
      "In",
      step.reads.map((wire) => wire.shape),
    ),
    shapes("Constants", step.constants),
    shapes("Out", [...new Set(step.feeds.map((wire) => wire.shape))]),
    step.fallback && `Left on the CPU: ${reasonOf(step)}`,
  ];
  return lines.filter((line): line is string => Boolean(line));
}

const reasonOf = (step: Step) => step.fallback?.reason ?? "no reason was recorded";

function fallbacksText(box: Box): string {
  const refused = stepsIn(box).filter((step) => step.fallback);
  return refused.length ? `⚠ ${count(refused.length)} left on the CPU` : "";
}

function sizeText(box: Box): string {
  const size = box.size - (box.step ? 1 : 0);
  return `${count(size)} ${size === 1 ? "node" : "nodes"}`;
}

/** The part of its module that the groups around it do not show, or else a name that says more than its type. */
function shortName(box: Box, step: Step): string {
  if (step.family === "Partition") return step.name;
  const outer = box.parent?.step ? "" : (box.parent?.fullName ?? "");
  const module = (step.node ?? step.op)?.module ?? "";
  if (module.startsWith(`${outer}.`)) return module.slice(outer.length + 1);
  if (module && module !== outer) return module;
  const name = step.name.slice(step.name.lastIndexOf("/") + 1);
  return name.includes(step.type) ? "" : name;
}

const keepEnd = (text: string, most: number) => (text.length > most ? `…${text.slice(1 - most)}` : text);
const keepStart = (text: string, most: number) => (text.length > most ? `${text.slice(0, most - 1)}…` : text);

/** Colours for canvases and charts. `mount` also sets each as a CSS variable, `--qp-text` and so on. */

export interface Theme {
  dark: boolean;
  background: string;
  surface: string;
  border: string;
  text: string;
  muted: string;
  accent: string;
  selection: string;
}

export const FONT = 'Inter, system-ui, -apple-system, "Segoe UI", sans-serif';

export const LIGHT: Theme = {
  dark: false,
  background: "#ffffff",
  surface: "#f6f8fa",
  border: "#dde2e8",
  text: "#1c2530",
  muted: "#5d6b7a",
  accent: "#0072b2",
  selection: "#dcedf9",
};

export const DARK: Theme = {
  dark: true,
  background: "#14171b",
  surface: "#1d2127",
  border: "#323942",
  text: "#e4e8ed",
  muted: "#9aa6b3",
  accent: "#56b4e9",
  selection: "#1b3a4f",
};

export const GREY = "#8b949e";

/** Okabe and Ito's colours, which colour-blind readers can tell apart. Kindred families share one. */
const FAMILIES: Record<string, string> = {
  Convolution: "#0072b2",
  Matrix: "#0072b2",
  Attention: "#cc79a7",
  Recurrent: "#cc79a7",
  Normalization: "#009e73",
  Activation: "#d55e00",
  "Element-wise": "#e69f00",
  Pooling: "#56b4e9",
  Reduction: "#56b4e9",
  Quantization: "#b8a800",
  Partition: "#009e73",
};
const DEVICES: Record<string, string> = { CPU: "#e69f00", NPU: "#0072b2", GPU: "#009e73" };

export const familyColour = (family: string): string => (Object.hasOwn(FAMILIES, family) ? FAMILIES[family]! : GREY);

export function deviceColour(device: string | null): string {
  if (device === null) return GREY;
  return Object.hasOwn(DEVICES, device) ? DEVICES[device]! : "#cc79a7";
}

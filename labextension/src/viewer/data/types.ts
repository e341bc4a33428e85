/** A report as the viewer uses it. `views/payload.py` writes it; null always means unknown. */

export type Maybe<T> = T | null;
export type Spec = Record<string, unknown>;

export interface Op {
  op: string;
  name: string;
  op_type: Maybe<string>;
  /** Convolution, Matrix, Attention, Normalization, Activation, Element-wise, Pooling, Data movement, and so on. */
  family: string;
  device: Maybe<string>;
  partition: Maybe<string>;
  /** The op whose time already covers this one. Never add the two, nor shares of different `share_basis`. */
  parent: Maybe<string>;
  /** The If, Loop or Scan around it, whose own time excludes it. */
  inside: Maybe<string>;
  module: Maybe<string>;
  sources: string[];
  inserted: Maybe<boolean>;
  critical: Maybe<boolean>;
  executions: Maybe<number>;
  time_us: Maybe<number>;
  cycles: Maybe<number>;
  path_cycles: Maybe<number>;
  share: Maybe<number>;
  share_basis: Maybe<"time" | "path_cycles" | "work_cycles">;
  time_basis: Maybe<Basis>;
  cycles_basis: Maybe<Basis>;
  min_us: Maybe<number>;
  p50_us: Maybe<number>;
  mean_us: Maybe<number>;
  p95_us: Maybe<number>;
  max_us: Maybe<number>;
  std_us: Maybe<number>;
  min_cycles: Maybe<number>;
  p50_cycles: Maybe<number>;
  mean_cycles: Maybe<number>;
  p95_cycles: Maybe<number>;
  max_cycles: Maybe<number>;
  std_cycles: Maybe<number>;
  macs: Maybe<number>;
  bytes: Maybe<number>;
  gmacs_per_s: Maybe<number>;
  gb_per_s: Maybe<number>;
  efficiency: Maybe<number>;
  wasted_us: Maybe<number>;
  bound: Maybe<string>;
  input_shapes: Maybe<string>;
  output_shapes: Maybe<string>;
  /** In a comparison: the time of this op's group in b over its time in a. */
  change: Maybe<number>;
  /** A vendor's own columns, listed in `Workload.extra_columns`. */
  [column: string]: unknown;
}

export type Basis = "measured" | "derived" | "emulated";

interface Vertex {
  op_type: Maybe<string>;
  family: string;
  inside: Maybe<string>;
  /** Tensor names; "" is an absent optional one. */
  inputs: string[];
  outputs: string[];
  /** JSON. */
  attributes: Maybe<string>;
}

/** A node of the user's own model. */
export interface ModelNode extends Vertex {
  node: string;
  domain: Maybe<string>;
  module: Maybe<string>;
  device: Maybe<string>;
  fate: Maybe<"kept" | "fused" | "folded" | "removed" | "unknown">;
  /** The op that computes it. */
  op: Maybe<string>;
  macs: Maybe<number>;
  parameters: Maybe<number>;
  source: Maybe<string>;
}

/** A node of the graph that ran. One in a branch never taken has no `Op`. */
export interface RunNode extends Vertex {
  op: string;
  parent: Maybe<string>;
}

export interface Tensor {
  graph: "original" | "optimized";
  tensor: string;
  role: "input" | "output" | "constant" | "activation";
  dtype: Maybe<string>;
  /** Such as 1×16×384; empty for a scalar. */
  shape: Maybe<string>;
  bytes: Maybe<number>;
}

export interface Fallback {
  node: string;
  op_type: Maybe<string>;
  reason: Maybe<string>;
  stage: Maybe<string>;
  advice: Maybe<string>;
}

export interface Finding {
  rule: string;
  message: string;
  advice: string;
  ops: string[];
  share: Maybe<number>;
}

/** One inference, in columns. Starts count from the inference's own. */
export interface Inference {
  run: Maybe<number>;
  /** Any of "first", "median" and "slowest". */
  roles: string[];
  warmup: boolean;
  /** Its length on the timeline's axis. */
  span: Maybe<number>;
  /** Positions in `Timeline.names` and `Timeline.lanes`. */
  name: number[];
  lane: number[];
  start: number[];
  /** Nested events lie within their holder's. */
  length: number[];
  counters: Counter[];
}

export interface Counter {
  counter: string;
  unit: string;
  at: number[];
  value: number[];
}

/** Events that share an axis. A workload has two where a CPU's microseconds and an NPU's cycles cannot be aligned. */
export interface Timeline {
  title: string;
  unit: "us" | "cycles";
  basis: Basis;
  /** The source has no start times, so events are laid end to end. */
  order_only: boolean;
  lanes: string[];
  /** What an event is called, and the op that it belongs to, which may have no `Op` (a wait, say). */
  names: { label: string; op: string; kind: string }[];
  inferences: Inference[];
}

/** Text that Python has already formatted. */
export interface Tile {
  label: string;
  value: string;
  detail: string;
}

export interface Sheet {
  title: string;
  caption: string;
  header: string[];
  /** The columns from this one on are figures. */
  first_figure: number;
  /** `share` draws a bar; `ops` are selected by a click. */
  rows: { cells: string[]; share: Maybe<number>; ops: string[] }[];
}

/** What a tab shows, in order. */
export type Block = { chart: Spec } | { sheet: Sheet } | { tiles: Tile[] };

export interface Workload {
  title: string;
  model: Model;
  /** A few lines on the inputs, the settings and what the ops do not explain. */
  caption: string;
  clock_mhz: Maybe<number>;
  /** "per inference" or "in the whole capture". */
  scope: string;
  tiles: Tile[];
  findings: Finding[];
  summary: Block[];
  partitions: Block[];
  hardware: Block[];
  /** Top level first, then costliest first. */
  ops: Op[];
  extra_columns: string[];
  tensors: Tensor[];
  timelines: Timeline[];
}

export interface Model {
  name: string;
  nodes: ModelNode[];
  graph: RunNode[];
  fallbacks: Fallback[];
}

/** A tab ahead of the report's own, such as a comparison or a sweep. */
export interface Page {
  name: string;
  blocks: Block[];
}

export interface Report {
  workloads: Workload[];
  pages: Page[];
  /** Shown above everything else. */
  alerts: string[];
  notes: string[];
  /** What this copy of the report leaves out, and where to find it. */
  omitted: Maybe<string>;
  about: string;
}

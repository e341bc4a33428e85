/** Unpack a payload: gzipped JSON in base64, with its large tables stored by column. */

import type { Model, Report, Workload } from "./types";

export const VERSION = 1;

export interface Payload {
  version: number;
  data: string;
}

/** A column in which everything is unknown is null. */
interface Columns {
  rows: number;
  columns: Record<string, unknown[] | null>;
}

type Packed<T, Tables extends keyof T> = Omit<T, Tables> & Record<Tables, Columns>;

interface PackedReport extends Omit<Report, "workloads"> {
  models: Packed<Model, "nodes" | "graph" | "fallbacks">[];
  workloads: (Omit<Packed<Workload, "ops" | "tensors">, "model"> & { model: number })[];
}

export async function decodeReport(payload: Payload): Promise<Report> {
  if (payload?.version > VERSION) {
    throw new Error("This report was made by a newer qprof-jupyter. Upgrade the package to see it.");
  }
  try {
    return unpack((await inflate(payload.data)) as PackedReport);
  } catch (cause) {
    throw new Error("This report's data is damaged. Run the cell, or export the report, again.", { cause });
  }
}

export function toRows<Row>({ rows, columns }: Columns): Row[] {
  const entries = Object.entries(columns);
  if (entries.every(([, values]) => values?.length !== rows) && rows > 0) throw new Error("A table has no data.");
  // Copies of one template share a hidden class, which keeps wide rows fast.
  const template = Object.fromEntries(entries.map(([name]) => [name, null as unknown]));
  const filled = entries.filter((entry): entry is [string, unknown[]] => entry[1] !== null);
  return Array.from({ length: rows }, (_, index) => {
    const row = { ...template };
    for (const [name, values] of filled) row[name] = values[index];
    return row as Row;
  });
}

async function inflate(base64: string): Promise<unknown> {
  const text = atob(base64);
  const bytes = new Uint8Array(text.length);
  for (let index = 0; index < text.length; index++) bytes[index] = text.charCodeAt(index);
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
}

function unpack({ models: packedModels, workloads, ...rest }: PackedReport): Report {
  const models = packedModels.map(
    (model): Model => ({
      name: model.name,
      nodes: toRows(model.nodes),
      graph: toRows(model.graph),
      fallbacks: toRows(model.fallbacks),
    }),
  );
  return {
    ...rest,
    workloads: workloads.map((workload) => ({
      ...workload,
      model: models[workload.model]!,
      ops: toRows(workload.ops),
      tensors: toRows(workload.tensors),
    })),
  };
}

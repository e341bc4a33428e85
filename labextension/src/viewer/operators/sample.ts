/** Ops for unit tests. */

import type { Op } from "../data/types";

export function sampleOp(op: string, fields: Partial<Op> = {}): Op {
  const usual = { name: op, op_type: "Add", family: "Element-wise", parent: null, module: null, share_basis: "time" };
  return { op, ...usual, sources: [], time_us: null, share: null, ...fields } as Op;
}

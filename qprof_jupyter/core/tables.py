"""The columns of a profile's tables.

These hold what was recorded; `analysis` derives the rest. A producer fills what it knows, and may add columns of its
own, which travel with the table. Unknown is missing, never 0.
"""

from functools import cache
from typing import Any
from weakref import WeakValueDictionary

import numpy as np
import pandas as pd

from qprof_jupyter.core.categories import constant

TEXT, LABEL, COUNT, NUMBER, FLAG, LIST = "str", "category", "Int64", "float64", "boolean", "object"

DEFAULT_WORKLOAD = "all"

SCHEMAS: dict[str, dict[str, str]] = {
    # One row per model and workload. Every other row belongs to one of these.
    "models": {
        "model": TEXT,
        "workload": TEXT,
        "shapes": TEXT,  # the inputs' shapes, for people to read
        "inputs": TEXT,  # where the inputs came from: observed, given or generated
        "calls": COUNT,  # exact, even where `timings` is a sample
        "share": NUMBER,  # of the cell's time
        "scope": TEXT,  # inference; or capture, where nothing marks runs and figures are totals
        "basis": TEXT,  # emulated, where no device produced the figures
        "clock_mhz": NUMBER,
        "providers": TEXT,
        "threads": COUNT,
        "macs": COUNT,  # per inference
        "parameters": COUNT,
    },
    # Whole inferences, timed with no profiler on.
    "timings": {
        "model": TEXT,
        "workload": TEXT,
        "source": TEXT,  # observed (the user's own call) or replay
        "call": COUNT,  # from 0, within the workload and source; has gaps where calls were sampled
        "warmup": FLAG,  # missing means "detect it"
        "thread": TEXT,
        "queued": FLAG,  # an asynchronous call, whose latency includes its wait for a thread
        "start_us": NUMBER,
        "latency_us": NUMBER,
    },
    # The inferences that `events` belong to, as the recording profiler timed them.
    "runs": {
        "model": TEXT,
        "workload": TEXT,
        "run": COUNT,  # from 0, within the workload
        "warmup": FLAG,  # missing means "detect it"
        "start_us": NUMBER,
        "latency_us": NUMBER,
    },
    "events": {
        "model": LABEL,
        "workload": LABEL,
        "run": COUNT,  # missing outside any whole run
        "op": LABEL,
        "op_type": LABEL,
        "kind": LABEL,  # compute, communication or wait
        "device": LABEL,
        "thread": LABEL,
        "start_us": NUMBER,
        "duration_us": NUMBER,  # as recorded, nested ops excluded
        "span_us": NUMBER,  # as recorded, nested ops included
        "overhead_us": NUMBER,  # the part of duration_us that calibration puts down to the profiler
        "start_cycles": NUMBER,
        "cycles": NUMBER,
    },
    # What is known of each op besides its events. The figures are filled only by sources that have no events.
    "ops": {
        "model": TEXT,
        "workload": TEXT,
        "op": TEXT,
        "name": TEXT,
        "op_type": TEXT,
        "device": TEXT,
        "provider": TEXT,
        "partition": TEXT,
        "parent": TEXT,  # the op whose time already covers this one: an NPU partition, or a GPU kernel's launcher
        "inside": TEXT,  # the If, Loop or Scan op whose body holds this one; that op's own time excludes it
        "module": TEXT,
        "sources": LIST,
        "inserted": FLAG,
        "executions": NUMBER,
        "time_us": NUMBER,
        "cycles": NUMBER,
        "path_cycles": NUMBER,
        "share_basis": TEXT,  # time, path_cycles or work_cycles
        "time_basis": TEXT,  # measured, derived (from cycles, through the clock) or emulated; missing if it has none
        "cycles_basis": TEXT,  # measured, derived (from time, through the clock) or emulated; missing if it has none
        "macs": COUNT,
        "bytes": COUNT,  # read and written per inference, weights included
        "weight_bytes": COUNT,  # the part of `bytes` that is constant
        "precision": TEXT,  # what its MACs multiply: float32, float16, float64 or int8
        "input_shapes": TEXT,  # as `core.shapes.format_tensors` writes them
        "output_shapes": TEXT,
    },
    "phases": {
        "model": TEXT,
        "workload": TEXT,  # missing for set-up, like `run`
        "phase": TEXT,
        "parent": TEXT,
        "run": COUNT,
        "time_us": NUMBER,
    },
    # The user's own model, in an order in which it could run.
    "nodes": {
        "model": TEXT,
        "node": TEXT,
        "name": TEXT,
        "op_type": TEXT,
        "domain": TEXT,
        "module": TEXT,  # dotted; empty at the top level; missing where the export does not say
        "device": TEXT,
        "partition": TEXT,
        "fate": TEXT,  # kept, fused, folded, removed or unknown
        "op": TEXT,  # that computes it; the first, where several do
        "macs": COUNT,  # per inference of the model's first workload
        "parameters": COUNT,  # counted at their first reader
        "inside": TEXT,
        "inputs": LIST,  # tensors, with "" for an absent optional one; a control op also lists what its body reads
        "outputs": LIST,
        "attributes": TEXT,  # JSON
        "source": TEXT,  # the exporter's source lines, innermost last
    },
    # The graph that ran, in an order in which it could run. Where the runtime gave none, it is drawn from the sources.
    "graph": {
        "model": TEXT,
        "op": TEXT,  # as in `ops`, though an op in a branch never taken has no row there
        "op_type": TEXT,
        "inside": TEXT,
        "parent": TEXT,
        "inputs": LIST,
        "outputs": LIST,
        "attributes": TEXT,
    },
    "tensors": {
        "model": TEXT,
        "workload": TEXT,
        "graph": TEXT,  # original (`nodes`) or optimized (`graph`)
        "tensor": TEXT,
        "role": TEXT,  # input, output, constant or activation
        "dtype": TEXT,
        "free": TEXT,  # the dimensions of an input that the model leaves free: batch×tokens
        "shape": TEXT,  # 1×16×384, with a name or ? for a free dimension; empty for a scalar
        "bytes": COUNT,
    },
    # Nodes that an accelerator was offered, and that ran on the CPU.
    "fallbacks": {
        "model": TEXT,
        "node": TEXT,
        "op_type": TEXT,
        "reason": TEXT,  # in the compiler's words
        "stage": TEXT,  # refused; or sent back, after the compiler had accepted it
    },
    # What a device can do at best.
    "peaks": {
        "model": TEXT,
        "device": TEXT,
        "kind": TEXT,  # compute (GMAC/s) or memory (GB/s)
        "precision": TEXT,  # of a compute peak; missing means any
        "size_bytes": COUNT,  # the working set of a memory peak; missing means any
        "rate": NUMBER,
        "basis": TEXT,  # measured or given
    },
    "resources": {
        "model": TEXT,
        "workload": TEXT,
        "resource": TEXT,
        "utilization": NUMBER,
        "basis": TEXT,
    },
    # Values over time, on the same axes as `events`.
    "counters": {
        "model": LABEL,
        "workload": LABEL,
        "counter": LABEL,
        "unit": LABEL,
        "time_us": NUMBER,
        "cycles": NUMBER,
        "value": NUMBER,
    },
}


# Profiles are copied often with most tables unchanged, and those are known by identity.
_conformed: "WeakValueDictionary[tuple[str, int], pd.DataFrame]" = WeakValueDictionary()


def conform(name: str, table: pd.DataFrame | None) -> pd.DataFrame:
    """Give `table` a plain index and every column of its schema, in order and typed, followed by its own."""
    if table is not None and _conformed.get((name, id(table))) is table:
        return table
    result = _empty(name).copy(deep=False) if table is None or table.columns.empty else _typed(SCHEMAS[name], table)
    _conformed[name, id(result)] = result
    return result


def _typed(schema: dict[str, str], table: pd.DataFrame) -> pd.DataFrame:
    given = dict(table.reset_index(drop=True).items())
    columns: dict[Any, Any] = {}
    for column, dtype in schema.items():
        values = given.pop(column, None)
        if values is None:
            columns[column] = _missing(dtype, len(table))
        elif dtype == LIST:
            columns[column] = pd.Series([_as_list(value) for value in values.tolist()], dtype=object)
        else:
            columns[column] = values if str(values.dtype) == dtype else values.astype(dtype)  # type: ignore[call-overload]
    return pd.DataFrame(columns | given, copy=False)


def stack(tables: list[pd.DataFrame]) -> pd.DataFrame:
    """Join tables end to end. Labels stay categorical, where `pd.concat` would spell out every row."""
    filled = [table for table in tables if len(table)] or tables[:1]
    if len(filled) == 1:
        return filled[0]
    for column in set.intersection(*(set(table.select_dtypes("category").columns) for table in filled)):
        labels = pd.Index([label for table in filled for label in table[column].cat.categories], dtype=TEXT).unique()
        filled = [table.assign(**{column: table[column].cat.set_categories(labels)}) for table in filled]
    return pd.concat(filled, ignore_index=True)


@cache
def _empty(name: str) -> pd.DataFrame:
    return pd.DataFrame({column: _missing(dtype, 0) for column, dtype in SCHEMAS[name].items()})


def _missing(dtype: str, length: int) -> Any:
    if dtype == LIST:
        return pd.Series([[] for _ in range(length)], dtype=object)
    if dtype == LABEL:
        return constant(None, length)
    return _none_of(dtype).take(np.full(length, -1), allow_fill=True)


@cache
def _none_of(dtype: str) -> Any:
    return pd.Series(dtype=dtype).array


def _as_list(value: Any) -> list[Any]:
    return list(value) if isinstance(value, list | tuple | np.ndarray) else []

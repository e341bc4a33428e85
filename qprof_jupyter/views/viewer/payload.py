"""Pack a report for the viewer: gzipped JSON in base64, with the large tables stored by column."""

import base64
import gzip
from collections.abc import Sequence
from typing import Any

import msgspec
import numpy as np
import pandas as pd

from qprof_jupyter.analysis.keys import Key, by_time_taken, keys_of, label, rows_of
from qprof_jupyter.analysis.results import Results
from qprof_jupyter.core.collector import collector_paused
from qprof_jupyter.core.families import OTHER, family_of
from qprof_jupyter.views.subject import choose_subject
from qprof_jupyter.views.summary.facts import caption
from qprof_jupyter.views.summary.parts import Table
from qprof_jupyter.views.summary.tables import workload_table
from qprof_jupyter.views.viewer.blocks import Page
from qprof_jupyter.views.viewer.headline import headline
from qprof_jupyter.views.viewer.pages import hardware_page, partitions_page, summary_page
from qprof_jupyter.views.viewer.timelines import Budget, timelines

VERSION = 1
REPORT_MIME = f"application/vnd.qprof.report.v{VERSION}+json"
IN_CELL = Budget(every_inference=False, events=30_000)
IN_FULL = Budget(every_inference=True, events=500_000)
SIGNIFICANT_DIGITS = 5

_SPREAD = [f"{name}_{unit}" for unit in ("us", "cycles") for name in ("min", "p50", "mean", "p95", "max", "std")]
_OP_COLUMNS = [
    *"op name op_type family device partition parent inside module sources inserted critical executions time_us cycles "
    "path_cycles share share_basis time_basis cycles_basis macs bytes gmacs_per_s gb_per_s efficiency wasted_us bound "
    "input_shapes output_shapes change".split(),
    *_SPREAD,
]
# Ours, but of no use in the viewer. Any other column is a vendor's, and is passed on.
_OP_WORKINGS = (
    "model workload provider nested cumulative_share overhead_us stalled_us node_index activation_bytes "
    "parameter_bytes output_bytes weight_bytes precision intensity ideal_us"
).split()
_FINDING_COLUMNS = ["rule", "message", "advice", "ops", "share"]
_VERTEX = ["op_type", "family", "inside", "inputs", "outputs", "attributes"]
_NODE_COLUMNS = [*"node domain module device fate op macs parameters source".split(), *_VERTEX]


@collector_paused()
def build_payload(results: Results, top: int, budget: Budget, pages: Sequence[Page] = ()) -> dict[str, Any]:
    """`results` has at least one model."""
    keys = keys_of(results.models) if pages else by_time_taken(results.models)  # a page's owner has chosen the order
    names = list(dict.fromkeys(key.model for key in keys))
    each = budget._replace(events=budget.events // len(keys))
    drawn = [timelines(results, key, each) for key in keys]
    workloads = workload_table(results)  # the same on every workload's page
    report = {
        "models": [_model(results, name) for name in names],
        "workloads": [
            _workload(results, key, top, workloads) | {"model": names.index(key.model), "timelines": found}
            for key, (found, _) in zip(keys, drawn, strict=True)
        ],
        "pages": [page._asdict() for page in pages],
        "alerts": results.alerts,
        "notes": results.notes,
        "omitted": _omitted(budget) if any(is_partial for _, is_partial in drawn) else None,
        "about": _about(results.profile.metadata),
    }
    packed = gzip.compress(msgspec.json.encode(report, enc_hook=np.generic.item), compresslevel=5, mtime=0)
    return {"version": VERSION, "data": base64.b64encode(packed).decode()}


def _model(results: Results, name: str) -> dict[str, Any]:
    nodes, graph, fallbacks = (t[t["model"] == name] for t in (results.nodes, results.profile.graph, results.fallbacks))
    if results.models["model"].eq(name).sum() > 1:  # they are the first workload's; each workload's ops have their own
        nodes = nodes.assign(macs=None)
    return {
        "name": name,
        "nodes": _columns(_with_family(nodes), _NODE_COLUMNS),
        "graph": _columns(_with_family(graph), ["op", "parent", *_VERTEX]),
        "fallbacks": _columns(fallbacks, ["node", "op_type", "reason", "stage", "advice"]),
    }


def _workload(results: Results, key: Key, top: int, workloads: Table | None) -> dict[str, Any]:
    model, ops = rows_of(results.models, key).iloc[0], _with_family(rows_of(results.ops, key))
    ops = ops.assign(family=ops["family"].mask(ops["op"] == ops["partition"], "Partition"))
    extra = [
        str(column) for column in ops.columns.drop(_OP_COLUMNS + _OP_WORKINGS, errors="ignore") if ops[column].count()
    ]
    subject = choose_subject(results, top, key.model, key.workload)
    return {
        "title": label(key, results.models),
        "caption": caption(results, key),
        "clock_mhz": float(model["clock_mhz"]),
        "scope": "in the whole capture" if model["scope"] == "capture" else "per inference",
        "tiles": [tile._asdict() for tile in headline(results, key, subject.level)],
        "findings": rows_of(results.findings, key)[_FINDING_COLUMNS].to_dict("records"),
        "summary": summary_page(results, key, subject, workloads),
        "partitions": partitions_page(results, key),
        "hardware": hardware_page(results, key, subject),
        "ops": _columns(ops, _OP_COLUMNS + extra),
        "extra_columns": extra,
        "tensors": _columns(
            rows_of(results.profile.tensors, key), ["graph", "tensor", "role", "dtype", "shape", "bytes"]
        ),
    }


def _with_family(table: pd.DataFrame) -> pd.DataFrame:
    return table.assign(family=table["op_type"].map(family_of, na_action="ignore").astype("str").fillna(OTHER))


def _columns(table: pd.DataFrame, names: Sequence[str]) -> dict[str, Any]:
    columns = {name: _values(table[name]) if name in table and table[name].count() else None for name in names}
    return {"rows": len(table), "columns": columns}


def _values(column: "pd.Series[Any]") -> list[Any]:
    """Fractions are rounded, since digits that are noise do not compress. JSON writes a NaN as null."""
    if column.dtype == np.float64:
        return [value if value.is_integer() else float(f"{value:.{SIGNIFICANT_DIGITS}g}") for value in column.tolist()]
    return list(column.astype(object).where(column.notna(), None).tolist())


def _omitted(budget: Budget) -> str:
    if budget.every_inference:
        return f"The timeline stops at {budget.events:,} events; report.events has them all."
    return (
        f"The timeline here has the first, median and slowest inference, up to {budget.events:,} events; "
        "report.widget() and report.to_html() have the rest."
    )


def _about(metadata: Any) -> str:
    machine = metadata.get("machine", {})
    parts = [
        metadata.get("format") != "qprof" and metadata.get("format"),
        metadata.get("source"),
        machine and f"{machine['cpu']}, {machine['cores']} cores",
        machine and f"ONNX Runtime {machine['onnxruntime']}",
        metadata.get("date", "")[:10],
    ]
    return " · ".join(filter(None, parts))

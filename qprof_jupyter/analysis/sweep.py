"""One row for each configuration of a sweep."""

from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from qprof_jupyter.analysis.keys import keys_of, rows_of
from qprof_jupyter.analysis.results import Results
from qprof_jupyter.core.emulated import EMULATED

Row = dict[str, Any]
NOT_RUN = "Not run: the sweep was interrupted."
FIGURES = {
    "latency_us": "float64",
    "latency_p95_us": "float64",
    "latency_source": "str",
    "batch": "Int64",
    "throughput_per_s": "float64",
    "macs": "Int64",
    "gmacs_per_s": "float64",
    "workload": "str",
    "machine": "str",
    "started": "float64",
    "ended": "float64",
    "error": "str",
}


def figures_of(results: Results) -> Row:
    """Of the slowest workload, where the inputs make several."""
    profile = results.profile
    is_operator = "call_us" in profile.models
    models = results.models.sort_values("latency_us", ascending=False)
    model, tensors = models.iloc[0], rows_of(profile.tensors, keys_of(models)[0])
    shapes = tensors.loc[(tensors["role"] == "input") & tensors["shape"].str.contains(r"^\d+×"), "shape"]
    batch = 1 if is_operator or shapes.empty else int(shapes.iloc[0].partition("×")[0])
    machine, where = profile.metadata["machine"], profile.metadata["sweep"]
    return {
        **model[["latency_us", "latency_p95_us", "latency_source", "macs", "workload"]],
        "batch": batch,
        "throughput_per_s": batch * model["throughput_per_s"],
        "gmacs_per_s": model[["macs"]].astype(float).iloc[0] * model["throughput_per_s"] / 1e9,
        "machine": f"{machine['cpu']}, {machine['cores']} cores ({where['machine_id']})",
        "started": where["started"],
        "ended": where["ended"],
    }


def sweep_table(labels: Sequence[Mapping[str, Any]], rows: Sequence[Row | None]) -> pd.DataFrame:
    figures = pd.DataFrame([row or {"error": NOT_RUN} for row in rows], columns=list(FIGURES)).astype(FIGURES)
    times = {column: pd.to_datetime(figures[column], unit="s", utc=True) for column in ("started", "ended")}
    settings = pd.DataFrame(labels)
    # A dimension that the user calls `batch` is the same figure as ours.
    return settings.join(figures.assign(**times).drop(columns=settings.columns, errors="ignore"))


def measured(table: pd.DataFrame) -> pd.DataFrame:
    """The rows that say something about speed."""
    return table[table["latency_us"].notna() & (table["latency_source"] != EMULATED)]

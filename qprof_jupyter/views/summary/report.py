"""The summary of a report: a section for each model and workload."""

from dataclasses import replace
from typing import Any

import pandas as pd

from qprof_jupyter.analysis.keys import Key, keys_of, label, rows_of
from qprof_jupyter.analysis.results import Results
from qprof_jupyter.core import units
from qprof_jupyter.views.levels import levels_of
from qprof_jupyter.views.summary.facts import accounting, communication, headline, spread, usage, warmup, work
from qprof_jupyter.views.summary.parts import Advice, Section, Summary
from qprof_jupyter.views.summary.tables import (
    level_tables,
    macs_table,
    phase_table,
    placement_tables,
    telling_modules,
    workload_table,
)

TOP_FINDINGS = 3


def summarise(results: Results, top: int) -> Summary:
    sections = tuple(
        replace(_section(results, key, top), findings=_findings(results, key)) for key in keys_of(results.models)
    )
    return Summary(sections, phase_table(results), results.notes, results.alerts, workload_table(results))


def _findings(results: Results, key: Key) -> tuple[Advice, ...]:
    findings = rows_of(results.findings, key)
    shown = tuple(map(Advice, findings["message"].head(TOP_FINDINGS), findings["advice"]))
    rest = len(findings) - len(shown)
    return (*shown, Advice(f"{rest} more in report.findings.")) if rest else shown


def _section(results: Results, key: Key, top: int) -> Section:
    model = rows_of(results.models, key).iloc[0]
    if model["scope"] == "static":
        return static_section(results, key, model, top)
    facts = [
        spread(model),
        usage(model),
        work(model),
        accounting(model),
        warmup(model),
        *communication(results, key),
    ]
    tables = [table for level in levels_of(results, key) for table in level_tables(level, top)]
    return Section(
        label(key, results.models),
        headline(model),
        tuple(filter(None, facts)),
        (*tables, *placement_tables(results, key)),
    )


def static_section(results: Results, key: Key, model: "pd.Series[Any]", top: int) -> Section:
    types, modules = rows_of(results.op_types, key), telling_modules(rows_of(results.modules, key), top)
    nodes = results.nodes[results.nodes["model"] == key.model]
    unknown = int(nodes["macs"].isna().sum())
    gaps = f"The MACs of {units.counted(unknown, 'node')} are unknown, and left out of the sums" if unknown else ""
    groups = (("MACs by op type", types.head(top), "op_type"), ("MACs by module", modules, "module"))
    tables = [macs_table(title, table, by, nodes["macs"].sum()) for title, table, by in groups if len(table)]
    facts = tuple(filter(None, (work(model), usage(model), gaps)))
    return Section(
        label(key, results.models),
        f"{units.counted(len(nodes), 'node')}, not run",
        facts,
        (*tables, *placement_tables(results, key)),
    )

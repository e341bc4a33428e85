"""Every rule, and the table of what they find."""

from collections.abc import Callable, Iterator

import pandas as pd

from qprof_jupyter.analysis.findings import bookkeeping, calls, fusions, hardware, placement
from qprof_jupyter.analysis.findings.finding import Finding
from qprof_jupyter.analysis.findings.workload import Tables, Workload
from qprof_jupyter.analysis.keys import keys_of
from qprof_jupyter.core.tables import LIST, NUMBER, TEXT

RULES: dict[str, Callable[[Workload], Iterator[Finding]]] = {
    "cpu-fallback": placement.cpu_fallbacks,
    "split-partitions": placement.split_partitions,
    "copies": bookkeeping.copies,
    "shape-arithmetic": bookkeeping.shape_arithmetic,
    "tiny-ops": bookkeeping.tiny_ops,
    "unfused-qdq": fusions.unfused_qdq,
    "unfused-attention": fusions.unfused_attention,
    "unfused-gelu": fusions.unfused_gelu,
    "unfused-layer-norm": fusions.unfused_layer_norm,
    "below-roofline": hardware.below_roofline,
    "wait-bound": hardware.wait_bound,
    "dram-bound": hardware.dram_bound,
    "bounding-pipe": hardware.bounding_pipe,
    "unhelpful-threads": calls.unhelpful_threads,
    "costly-first-run": calls.costly_first_run,
    "unstable-latency": calls.unstable_latency,
    "outside-the-model": calls.outside_the_model,
}
_COLUMNS = {
    **dict.fromkeys(["model", "workload", "rule", "message", "advice"], TEXT),
    "ops": LIST,
    "share": NUMBER,
    "share_basis": TEXT,
}


def finding_table(report: Tables) -> pd.DataFrame:
    rows = []
    for key in keys_of(report.models):
        workload = Workload(key, report)
        for name, rule in RULES.items():
            for finding in rule(workload):
                rows.append(key._asdict() | finding._asdict() | {"rule": name, "ops": list(finding.ops)})
    table = pd.DataFrame(rows, columns=list(_COLUMNS)).astype(_COLUMNS)
    table = table.assign(share=table["share"].clip(upper=1))  # rounding can carry a sum past the whole
    return table.sort_values("share", ascending=False, kind="stable", ignore_index=True)

"""The report for other programs."""

import msgspec

from qprof_jupyter.analysis.results import Results

TABLES = ("models", "ops", "op_types", "modules", "runs", "phases", "partitions", "fallbacks", "resources", "findings")


def render_json(results: Results) -> bytes:
    tables = {name: msgspec.Raw(getattr(results, name).to_json(orient="records")) for name in TABLES}
    report = {"metadata": dict(results.profile.metadata), "notes": [*results.alerts, *results.notes], **tables}
    return msgspec.json.format(msgspec.json.encode(report)) + b"\n"

"""Add what the smaller files of an export say: host calls, step stages, memory, fusions and the clock."""

import re
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import msgspec
import pandas as pd

from qprof_jupyter.core.errors import ProfileError
from qprof_jupyter.core.profile import Profile
from qprof_jupyter.core.tables import DEFAULT_WORKLOAD
from qprof_jupyter.readers.ascend.export import File, device_folders
from qprof_jupyter.readers.ascend.runs import microseconds
from qprof_jupyter.readers.ascend.table import read_table, titles_of
from qprof_jupyter.readers.ascend.tasks import with_device
from qprof_jupyter.readers.json_file import read_json
from qprof_jupyter.readers.source import Source, entries

LONGEST_CALL_US = 3600e6  # some releases give a call the time since the machine started
_SIZE = re.compile(r"(.+)\((kb|mb)\)")
_STAGES = {"Computing": "computing", "Communication (not overlapped)": "communication(not overlapped)", "Free": "free"}


class _Device(msgspec.Struct):
    aic_frequency: float = 0


class _Info(msgspec.Struct):
    """Only this much is read: the file also holds a host name and a MAC address."""

    devices: list[_Device] = msgspec.field(name="DeviceInfo", default_factory=list)


def read_clock(folder: Path) -> float | None:
    clocks: set[float] = set()
    for path in (path for device in device_folders(folder) for path in entries(device)):
        if re.fullmatch(r"info\.json(\.\d+)?", path.name):
            with suppress(ProfileError):  # the tasks stand without it
                clocks.update(device.aic_frequency for device in read_json(Source(path), _Info).devices)
    return clocks.pop() if len(clocks) == 1 and 0 < min(clocks) < 1e6 else None


def with_host_calls(profile: Profile, file: File) -> Profile:
    """The calls belong to the process, and are listed once, under its first model."""
    labels = {"phase": "api name|name", "level": "level|type"}
    calls = read_table(file, labels, {"time_us": "time(us)|duration(us)", "calls": "count", "longest": "max(us)"})
    impossible = calls["longest"].fillna(calls["time_us"]) > LONGEST_CALL_US
    calls = calls[~impossible].astype(dict.fromkeys(labels, "str")).fillna({"calls": 1, "level": "other"})
    totals = calls.groupby(["level", "phase"])[["time_us", "calls"]].sum(min_count=1).reset_index()
    totals = totals.sort_values("time_us", ascending=False)
    phases = totals.assign(
        model=profile.models["model"].iloc[0], parent="Host calls, whole capture: " + totals.pop("level").astype("str")
    )
    profile = replace(profile, phases=pd.concat([profile.phases, phases]))
    if impossible.any():
        return profile.with_notes("Host calls said to have taken over an hour are left out: the tool mistimed them.")
    return profile


def with_stages(profile: Profile, file: File) -> Profile:
    figures = {"step": "step", "Stage": "stage", **_STAGES}
    stages = _with_models(read_table(file, {"device_id": "device_id"}, figures), profile)
    if "step" not in profile.runs:
        return profile
    stages = stages.merge(profile.runs[["model", "step", "run"]], on=["model", "step"])
    phases = stages.melt(["model", "workload", "run"], ["Stage", *_STAGES], var_name="phase", value_name="time_us")
    phases = phases.assign(parent=phases["phase"].map(dict.fromkeys(_STAGES, "Stage")))
    return replace(profile, phases=pd.concat([profile.phases, phases]))


def with_fusions(profile: Profile, file: File) -> Profile:
    labels = {"graph": "model name", "op": "fusion op", "originals": "original ops"}
    fusions = read_table(file, labels, {}).dropna(subset=["op", "originals"]).astype("str").fillna("")
    by_op: dict[str, dict[str, list[str]]] = {}
    for graph, op, originals in fusions.itertuples(index=False):
        names = [name.strip() for name in re.split("[;,]", originals.strip('"'))]
        by_op.setdefault(op, {})[graph] = list(filter(None, names))
    ops = profile.ops
    rows = zip(ops["model"], ops["name"], ops["sources"], strict=True)
    sources = [_of_model(by_op.get(name, {}), model, profile) or known for model, name, known in rows]
    return replace(profile, ops=ops.assign(sources=pd.Series(sources, dtype=object)))


def with_bandwidth(profile: Profile, file: File) -> Profile:
    """These files have no time axis, so their averages become columns of `models`."""
    memory = file.table or "memory"
    figures = {f"{memory}_{way}_mb_per_s": f"{way}(mb/s)" for way in ("read", "write")}
    table = with_device(read_table(file, {"device_id": "device_id", "metric": "metric"}, figures), file)
    averages = _with_models(table[table["metric"].astype("str").str.lower() == "average"], profile)
    by_model = averages.drop_duplicates("model").set_index("model")[list(figures)]
    models = profile.models.set_index("model", drop=False)
    return replace(profile, models=models.combine_first(by_model).loc[models.index])


def read_memory(file: File) -> pd.DataFrame:
    """One series for each component and size. They overlap (`PTA+GE`, `Device`), so they are never added."""
    labels = {"component": "component|event", "device_id": "device_id|device type|device"}
    sizes = {title: title for title in titles_of(file) if _SIZE.fullmatch(title)}
    table = with_device(read_table(file, labels, sizes, {"time_ns": "timestamp(us)"}), file)
    rows = table.astype(dict.fromkeys(labels, "str")).melt([*labels, "time_ns"], list(sizes), var_name="title")
    rows = rows.dropna(subset=["component", "time_ns", "value"]).astype({"title": "str"})
    parts = rows["title"].str.extract(_SIZE)
    owner = "module " if file.table == "npu_module_mem" else ""  # both files have a component called APP
    rows = rows.assign(
        counter=owner + rows["component"] + " " + parts[0],
        unit=parts[1].str.upper(),
        device_id=rows["device_id"].str.removeprefix("NPU:"),
    )
    return rows[rows["value"].groupby(rows["counter"]).transform("max") > 0]


def with_samples(profile: Profile, samples: pd.DataFrame, origin_ns: int) -> Profile:
    samples = _with_models(samples, Profile(profile.models.drop_duplicates("device_id")))
    counters = samples.assign(time_us=microseconds(samples["time_ns"], origin_ns)).sort_values("time_us", kind="stable")
    return replace(profile, counters=counters[["model", "workload", "counter", "unit", "time_us", "value"]])


def _with_models(rows: pd.DataFrame, profile: Profile) -> pd.DataFrame:
    """Give rows to the models of their device; where either does not name it, to every model."""
    parts = []
    for model, device in zip(profile.models["model"], profile.models["device_id"], strict=True):
        own = rows if pd.isna(device) else rows[rows["device_id"].isna() | (rows["device_id"] == device)]
        parts.append(own.assign(model=model, workload=DEFAULT_WORKLOAD))
    return pd.concat(parts, ignore_index=True)


def _of_model(by_graph: dict[str, list[str]], model: str, profile: Profile) -> list[str]:
    """Two graphs may have a kernel of the same name."""
    if len(by_graph) == 1 and len(profile.models) == 1:
        return next(iter(by_graph.values()))
    own = (names for graph, names in by_graph.items() if graph in ("", model) or model.startswith(f"{graph} ("))
    return next(own, [])

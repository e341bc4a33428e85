"""Turn what an observer saw into a profile, replaying each model on its twin."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import pandas as pd

from qprof_jupyter.capture import hooks, htp
from qprof_jupyter.capture.assemble import Measured, assemble, cpu_clock_mhz, describe, scratch_folder
from qprof_jupyter.capture.call_log import OPENING_CALLS, Calls
from qprof_jupyter.capture.observer import Creation, Observer
from qprof_jupyter.capture.recipe import Recipe
from qprof_jupyter.capture.samples import representatives
from qprof_jupyter.capture.settings import Settings
from qprof_jupyter.capture.twin import NoTwin, Twin, is_random, job_of
from qprof_jupyter.capture.worker import CPU, Progress, describe_machine
from qprof_jupyter.core.emulated import as_emulated
from qprof_jupyter.core.errors import ProfileError
from qprof_jupyter.core.labels import numbered
from qprof_jupyter.core.model_names import UNNAMED
from qprof_jupyter.core.origin import FileVersion
from qprof_jupyter.core.profile import Profile, merge
from qprof_jupyter.core.workloads import Workload, find_workloads

ENOUGH_CALLS = 40  # leaves 20 steady ones whatever is detected as warm-up, so that level basic needs no twin
KeptFiles = Mapping[FileVersion, bytes]


class Interrupted(KeyboardInterrupt):
    """The user stopped the replay. `profile` has everything finished or observed until then."""

    def __init__(self, profile: Profile) -> None:
        super().__init__()
        self.profile = profile


@dataclass
class _Model:
    recipe: Recipe | None
    calls: Calls
    creations: list[Creation]
    name: str = ""


def profile_observed(observer: Observer, settings: Settings, progress: Progress) -> Profile:
    seen = [_Model(watched.recipe, watched.log.calls(), list(watched.creations)) for watched in list(observer.watched)]
    models = [model for model in seen if model.calls.counts]
    elapsed_ns = _users_time(observer.elapsed_ns, [model.calls for model in models])
    origin_ns = min((model.calls.timings[0].start_ns for model in models), default=0)
    finished: list[Profile] = []
    interrupted = False
    try:
        with hooks.unobserved():
            models = _name(_unite(models, observer.kept_files))
            for model in models:
                observed = _observed(model, settings, origin_ns, elapsed_ns)
                finished.append(_replay_or_explain(model, observed, observer.kept_files, settings, progress))
    except KeyboardInterrupt:
        interrupted = True
        finished += [_observed(model, settings, origin_ns, elapsed_ns) for model in _name(models)[len(finished) :]]
    backends = dict.fromkeys(model.recipe.providers[0][0] for model in models if model.recipe)
    metadata = describe(settings, describe_machine(), ", ".join(backends)) | {"elapsed_us": elapsed_ns / 1e3}
    profile = replace(merge(finished), metadata=metadata).with_notes(*_notes(observer, models))
    if interrupted:
        raise Interrupted(profile.with_notes("The replay was interrupted, so some models have latency only."))
    return profile


def _users_time(elapsed_ns: int, logs: Sequence[Calls]) -> int:
    """The cell's time less our copying of inputs, which on other threads may have overlapped the calls."""
    in_calls_ns = min(elapsed_ns, sum(calls.busy_ns for calls in logs))
    return max(in_calls_ns, elapsed_ns - sum(calls.copying_ns for calls in logs))


def _unite(models: list[_Model], kept_files: KeptFiles) -> list[_Model]:
    """Join the sessions that have one recipe and prove to compute what its file does."""
    united: list[_Model] = []
    for model in models:
        alike = [other for other in models if model.recipe and other.recipe == model.recipe]
        if model is not next(iter(alike), model):
            continue
        true = _matching_their_file(alike, kept_files) if len(alike) > 1 else []
        if true:
            calls = sum((other.calls for other in true), Calls())
            recipe = min((other.recipe for other in true if other.recipe), key=lambda recipe: recipe.witnessed)
            united.append(_Model(recipe, calls, [creation for other in true for creation in other.creations]))
        united += [other for other in alike or [model] if not any(other is match for match in true)]
    return united


def _matching_their_file(alike: list[_Model], kept_files: KeptFiles) -> list[_Model]:
    sampled = [model for model in alike if model.calls.samples]
    samples = [model.calls.samples[:1] for model in sampled]
    try:
        twin = Twin.of(alike[0].recipe, kept_files)
        with scratch_folder() as folder:
            result = twin.replay(samples, Settings("basic", runs=1, warmup=1), folder, lambda *_: None)
    except (NoTwin, ProfileError):
        return []
    checks = zip(sampled, samples, result.timed or result.traced, strict=True)
    return [model for model, sample, series in checks if twin.reproduces(sample, [series])]


def _name(models: list[_Model]) -> list[_Model]:
    names = numbered([model.recipe.name if model.recipe else UNNAMED for model in models])
    for model, name in zip(models, names, strict=True):
        model.name = name
    return models


def _workloads(calls: Calls) -> list[Workload]:
    return find_workloads(calls.counts, [timing.signature for timing in calls.timings[:OPENING_CALLS]])


def _replay_or_explain(
    model: _Model, observed: Profile, kept_files: KeptFiles, settings: Settings, progress: Progress
) -> Profile:
    try:
        return _replay(
            model, observed, kept_files, settings, lambda stage, done: progress(f"{model.name}: {stage}", done)
        )
    except (NoTwin, ProfileError) as error:
        reason = str(error).rstrip(".")
    except Exception as error:  # the observed latency is still worth having
        reason = f"qprof failed on it ({type(error).__name__}: {error})"
    return observed.with_notes(f"{model.name} has latency only, because {reason}.")


def _replay(model: _Model, observed: Profile, kept_files: KeptFiles, settings: Settings, progress: Progress) -> Profile:
    calls, workloads = model.calls, _workloads(model.calls)
    queued = any(timing.queued for timing in calls.timings)
    if (
        settings.level == "basic"
        and not queued
        and settings.runs is None
        and not (model.recipe and model.recipe.on_htp)
    ):
        workloads = [workload for workload in workloads if workload.calls < ENOUGH_CALLS + (settings.warmup or 0)]
        if not workloads:
            return observed
    chosen = {w.name: representatives(calls.samples, {s: calls.counts[s] for s in w.signatures}) for w in workloads}
    reason = calls.sampling_problem or "no copy of its inputs could be kept"
    notes = [f"{model.name}, {name}, has latency only, because {reason}." for name in chosen if not chosen[name]]
    chosen = {name: samples for name, samples in chosen.items() if samples}
    if not chosen:
        raise NoTwin(reason)
    twin = Twin.of(model.recipe, kept_files)
    with scratch_folder() as folder:
        result = twin.replay(list(chosen.values()), settings, folder, progress)
        for index, samples in enumerate(chosen.values()):
            series = [part[index] for part in (result.traced, result.timed) if part]
            if not twin.reproduces(samples, series):
                raise NoTwin(
                    "a copy of its session gave other outputs: its file was overwritten, or it has settings that "
                    "cannot be read back. Create the session inside the profiled cell"
                )
            if is_random(series, len(samples)):
                notes.append(f"{model.name} gives other outputs on every run, so the replay's could not be compared.")
        progress("Reading the trace", 0)
        jobs = {workload: job_of(samples) for workload, samples in chosen.items()}
        return assemble(observed, Measured(result, folder, twin.model, jobs, settings)).with_notes(*notes)


def _observed(model: _Model, settings: Settings, origin_ns: int, elapsed_ns: int) -> Profile:
    calls, recipe, workloads = model.calls, model.recipe, _workloads(model.calls)
    busy_share = min(1.0, calls.busy_ns / elapsed_ns)
    providers = [name for name, _ in recipe.providers] if recipe else []
    rows = [
        {
            "model": model.name,
            "workload": workload.name,
            "shapes": workload.shapes,
            "inputs": "observed",
            "calls": workload.calls,
            "share": busy_share * sum(calls.time_ns[s] for s in workload.signatures) / max(calls.time_ns.total(), 1),
            "scope": "inference",
            "clock_mhz": cpu_clock_mhz() if CPU in providers else None,
            "providers": ", ".join(providers) or None,
            "threads": (recipe and recipe.options.intra_op_num_threads) or None,
        }
        for workload in workloads
    ]
    notes = []
    if calls.time_ns.total() > 1.2 * calls.busy_ns:
        notes.append(f"Calls to {model.name} overlapped, so each includes waiting for others. Ops were replayed alone.")
    timings = _timings(calls, workloads, settings, origin_ns).assign(model=model.name)
    profile = Profile(pd.DataFrame(rows), timings, phases=_phases(model.name, model.creations), notes=tuple(notes))
    return as_emulated(profile) if recipe and recipe.on_htp and htp.is_emulated() else profile


def _timings(calls: Calls, workloads: Sequence[Workload], settings: Settings, origin_ns: int) -> pd.DataFrame:
    names = {signature: workload.name for workload in workloads for signature in workload.signatures}
    raw = pd.DataFrame(calls.timings)
    table = pd.DataFrame({"workload": [names[signature] for signature in raw.signature], "source": "observed"})
    table["call"] = raw.call if len(workloads) == 1 else table.groupby("workload").cumcount()
    if settings.warmup is not None:
        table["warmup"] = table.call < table.groupby("workload").call.transform("max").clip(upper=settings.warmup)
    table["thread"] = [f"thread {code + 1}" for code in pd.factorize(raw.thread)[0]]
    return table.assign(start_us=(raw.start_ns - origin_ns) / 1e3, latency_us=raw.latency_ns / 1e3, queued=raw.queued)


def _phases(model: str, creations: Sequence[Creation]) -> pd.DataFrame:
    if not creations:
        return pd.DataFrame()
    load_us = sum(creation.load_ns for creation in creations) / 1e3
    initialize_us = sum(creation.initialize_ns or 0 for creation in creations) / 1e3
    whole = "create session" if len(creations) == 1 else f"create session ×{len(creations)}"
    rows = [(whole, None, load_us + initialize_us), ("load", whole, load_us), ("initialize", whole, initialize_us)]
    return pd.DataFrame(rows, columns=["phase", "parent", "time_us"]).assign(model=model)


def _notes(observer: Observer, models: Sequence[_Model]) -> list[str]:
    notes = []
    if not models:
        notes.append("The profiled code made no inference in this process. Put the call to session.run inside it.")
    if unused := observer.unused:
        total_ms = sum(creation.load_ns + (creation.initialize_ns or 0) for creation in unused) / 1e6
        names = ", ".join(list(dict.fromkeys(creation.name for creation in unused))[:5])
        notes.append(f"Creating sessions that never ran took {total_ms:.1f} ms ({names}).")
    return notes + [
        f"qprof failed while observing, so calls may be missing ({failure})." for failure in observer.failures
    ]

"""Work out from times alone what a trace does not say: which node holds which, and whose run each belongs to.

Tables here are sorted by start. A link to another row is its position, or NONE.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from qprof_jupyter.core.errors import ProfileError
from qprof_jupyter.readers.onnxruntime.decoding import Trace

NONE = -1
MAX_DEPTH = 100  # protobuf refuses a model long before its subgraphs nest this deep

Rows = NDArray[np.intp]


@dataclass(frozen=True)
class Timeline:
    # The nodes' events, then the device kernels'. Beyond the trace's own columns: `holder` (the If, Loop or Scan
    # around a node, or the node that launched a kernel), `depth`, `is_kernel`, `duration_us` and `run`.
    events: pd.DataFrame
    runs: pd.DataFrame
    runs_are_guessed: bool


def build_timeline(trace: Trace) -> Timeline:
    runs = trace.session_events("model_run")
    nodes = _nest(trace.select([subject.is_node for subject in trace.subjects]))
    nodes["run"], guessed = _runs_of_nodes(nodes, runs)
    kernels = trace.select([subject.is_kernel for subject in trace.subjects])
    if kernels.empty:
        return Timeline(nodes, runs, guessed)
    return Timeline(pd.concat([nodes, _attach_kernels(kernels, nodes, runs, trace)], ignore_index=True), runs, guessed)


def follow(links: NDArray[Any], values: Any, otherwise: Any = NONE) -> NDArray[Any]:
    """`values[links]`, with `otherwise` where a link is NONE."""
    return np.append(values, otherwise).take(links)


def _nest(nodes: pd.DataFrame) -> pd.DataFrame:
    """On one thread, a node is nested if it starts before an earlier one ends. Each pass peels off one level."""
    start, span, thread = (nodes[column].to_numpy() for column in ("start_us", "span_us", "thread"))
    holder, depth = np.full(len(nodes), NONE), np.zeros(len(nodes), np.int8)
    rows = np.argsort(thread, kind="stable")
    for _ in range(MAX_DEPTH):
        busy_until = pd.Series(start[rows] + span[rows]).groupby(thread[rows], sort=False).cummax().to_numpy()
        nested = np.zeros(len(rows), bool)
        nested[1:] = (start[rows[1:]] < busy_until[:-1]) & (thread[rows[1:]] == thread[rows[:-1]])
        if not nested.any():
            break
        outer = rows[~nested][np.cumsum(~nested) - 1]
        rows = rows[nested]
        holder[rows] = outer[nested]
        depth[rows] += 1
    else:
        raise ProfileError(f"The trace's nodes nest deeper than the limit of {MAX_DEPTH}. Record it again.")
    held_us = np.bincount(holder[depth > 0], span[depth > 0], minlength=len(nodes))
    return nodes.assign(holder=holder, depth=depth, is_kernel=False, duration_us=np.maximum(span - held_us, 0))


def _runs_of_nodes(nodes: pd.DataFrame, runs: pd.DataFrame) -> tuple[Rows, bool]:
    start, thread, depth = (nodes[column].to_numpy() for column in ("start_us", "thread", "depth"))
    run = _latest_before(nodes, runs, thread, runs["thread"].to_numpy())
    run[start > follow(run, runs["start_us"] + runs["span_us"], np.inf)] = NONE

    # In parallel mode nodes also run on pool threads, which never call `run` themselves.
    pooled = ~np.isin(thread, runs["thread"].unique())
    run[pooled], candidates = _runs_around(start[pooled], runs)
    guessed = bool((candidates > 1).any())
    if guessed:
        # A top-level node executes once in each run, so its turns are dealt out to the runs in order.
        turn = nodes[depth == 0].groupby("subject").cumcount().to_numpy()
        run[depth == 0] = np.where(turn < len(runs), turn, NONE)

    for level in range(1, depth.max(initial=0) + 1):
        run[depth == level] = run[nodes["holder"].to_numpy()[depth == level]]
    return run, guessed


def _runs_around(times: NDArray[Any], runs: pd.DataFrame) -> tuple[Rows, Rows]:
    """A run in progress at each time, and how many there are."""
    start = runs["start_us"].to_numpy()
    end = start + runs["span_us"].to_numpy()
    begun = np.searchsorted(start, times, side="right")
    in_progress = begun - np.searchsorted(np.sort(end), times, side="left")
    last_to_end = np.maximum.accumulate(np.where(end == np.maximum.accumulate(end), np.arange(len(end)), 0))
    return np.where(in_progress > 0, follow(begun - 1, last_to_end), NONE), in_progress


def _attach_kernels(kernels: pd.DataFrame, nodes: pd.DataFrame, runs: pd.DataFrame, trace: Trace) -> pd.DataFrame:
    """A kernel can run after its node has returned, so it goes to the latest start of the node that it names."""
    numbers = {subject.name: number for number, subject in enumerate(trace.subjects)}
    own_name = np.array([numbers[subject.name] for subject in trace.subjects])
    launcher_name = np.array(
        [numbers.get(subject.parent_name or subject.parent_ort_event_name or "", NONE) for subject in trace.subjects]
    )
    holder = _latest_before(kernels, nodes, launcher_name[kernels["subject"]], own_name[nodes["subject"]])
    run_by_time, _ = _runs_around(kernels["start_us"].to_numpy(), runs)
    return kernels.assign(
        holder=holder,
        depth=follow(holder, nodes["depth"], 0) + 1,
        is_kernel=True,
        duration_us=kernels["span_us"],
        run=np.where(holder == NONE, run_by_time, follow(holder, nodes["run"])),
    )


def _latest_before(events: pd.DataFrame, spans: pd.DataFrame, event_key: NDArray[Any], span_key: NDArray[Any]) -> Rows:
    """For each event, the last span with the same key that started no later."""
    left = pd.DataFrame({"start_us": events["start_us"], "key": event_key})
    right = pd.DataFrame({"start_us": spans["start_us"], "key": span_key, "row": np.arange(len(spans))})
    return pd.merge_asof(left, right, on="start_us", by="key")["row"].fillna(NONE).to_numpy(np.intp, copy=True)

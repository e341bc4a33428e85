import json
from dataclasses import replace

import pytest

from qprof_jupyter import ProfileError
from qprof_jupyter.analysis.results import Results
from qprof_jupyter.core.profile import Profile
from qprof_jupyter.views.chrome_trace import render_chrome_trace
from tests.profiles import cpu_profile, npu_profile


def records(profile):
    return json.loads(render_chrome_trace(Results(profile)))["traceEvents"]


def test_runs_and_ops_keep_their_place_in_time():
    slices = [record for record in records(cpu_profile([{"Add": 2, "Mul": 3}])) if record["ph"] == "X"]
    spans = [(record["name"], record["ts"], record["dur"]) for record in slices]
    assert spans == [("inference 0", 0, 5), ("Add", 0, 2), ("Mul", 2, 3)]


def test_cycles_with_no_start_get_a_process_that_says_so():
    trace = records(npu_profile())
    process = [record for record in trace if record["name"] == "process_name"][-1]
    for words in ("emulated", "1 cycle", "end to end"):
        assert words in process["args"]["name"]
    starts = [record["ts"] for record in trace if record["ph"] == "X" and record["pid"] == process["pid"]]
    assert starts[:3] == [0, 3000, 4000]


def test_nested_spans_share_a_thread_and_half_overlapping_ones_do_not():
    profile = cpu_profile([{"Loop": 1, "Body": 1, "Other": 1}])
    profile = replace(profile, events=profile.events.assign(start_us=[0, 2, 8], span_us=[10, 3, 5]))
    threads = {record["name"]: record["tid"] for record in records(profile)}
    assert threads["Loop"] == threads["Body"] != threads["Other"]


def test_an_empty_timeline_is_refused():
    with pytest.raises(ProfileError, match="no timed runs or events"):
        records(Profile())

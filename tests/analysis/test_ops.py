from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from qprof_jupyter.analysis.results import Results
from qprof_jupyter.analysis.warmup import with_warmup
from qprof_jupyter.core.profile import Profile, merge
from tests.profiles import capture_profile, cpu_profile, npu_profile, table


def ops_of(profile):
    return Results(profile).ops.set_index("op")


def test_a_disturbed_run_moves_the_spread_but_not_the_estimate():
    add = ops_of(cpu_profile([{"Add": time} for time in (10, 12, 1000, 8)])).loc["Add"]
    assert add[["time_us", "mean_us", "p50_us", "min_us", "max_us"]].tolist() == [11, 257.5, 11, 8, 1000]
    assert add["std_us"] == pytest.approx(np.std([10, 12, 1000, 8], ddof=1))


def test_a_stall_in_every_run_makes_no_layer_the_costliest():
    layers = [f"MatMul_{n}" for n in range(5)]
    runs = [{op: 2000 + 3000 * (op == stalled) for op in layers} | {"Conv": 2400} for stalled in layers]
    measured, recorded = (ops_of(cpu_profile(runs, overhead_us=overhead)) for overhead in (0.0, None))
    assert measured.index[0] == "Conv" and measured["time_us"].drop("Conv").max() < 2100
    assert measured["max_us"].drop("Conv").eq(5000).all()
    assert recorded["time_us"].max() == pytest.approx(3000)
    assert measured["stalled_us"].sum() == pytest.approx(2800)


def test_small_stalls_that_even_out_over_many_runs_stay_in_the_times():
    layers = [f"Add_{n}" for n in range(20)]
    runs = [{op: 10 + 40 * (op == stalled) for op in layers} for stalled in layers * 4]
    ops = ops_of(cpu_profile(runs, overhead_us=0.0))
    assert ops[["time_us", "stalled_us"]].sum().tolist() == pytest.approx([240, 0])


def test_work_that_varies_with_the_input_is_no_stall():
    sizes = [{"Attention": time} for time in (100, 300, 500, 700, 900)]
    assert ops_of(cpu_profile(sizes, overhead_us=0.0)).loc["Attention", "time_us"] == 500
    branches = [{"If": 1, "Else": 100}] * 3 + [{"If": 1, "Then": 100}] * 2
    assert ops_of(cpu_profile(branches, overhead_us=0.0)).loc["Then", "time_us"] > 30


def test_a_rare_branch_keeps_its_due():
    then = ops_of(cpu_profile([{"If": 1}] * 9 + [{"If": 1, "Then": 500}])).loc["Then"]
    assert then[["time_us", "executions", "p50_us"]].tolist() == pytest.approx([50, 0.1, 0])


def test_overhead_is_clipped_only_after_averaging():
    ops = ops_of(cpu_profile([{"Add": 1, "Mul": 1}, {"Add": 3, "Mul": 1}], overhead_us=1.5))
    assert ops["time_us"].to_dict() == {"Add": 0.5, "Mul": 0}
    assert ops["overhead_us"].to_dict() == {"Add": 1.5, "Mul": 1}


def test_warmup_is_left_out_and_one_run_has_no_deviation():
    add = ops_of(with_warmup(cpu_profile([{"Add": 90}, {"Add": 5}]), 1)).loc["Add"]
    assert add["time_us"] == add["max_us"] == 5
    assert np.isnan(add["std_us"])


def test_runs_that_lost_their_events_do_not_dilute_the_figures():
    profile = cpu_profile([{"Add": 6}] * 3)
    assert ops_of(replace(profile, events=profile.events.head(1))).loc["Add", "time_us"] == 6


def test_a_capture_gives_totals_with_the_spread_of_single_executions():
    add = ops_of(capture_profile()).loc["Add_0"]
    assert add[["time_us", "executions", "mean_us", "max_us"]].tolist() == [40, 2, 20, 30]


def test_communication_is_totalled_apart():
    results = Results(capture_profile())
    assert results.ops["op"].tolist() == ["Mul_0", "Add_0"]
    assert results.communication[["kind", "time_us"]].to_numpy().tolist() == [["communication", 7]]


def test_aggregates_without_events_keep_their_figures_and_columns():
    stored = table([{"op": "a", "time_us": 3, "std_us": 1, "pipe": "cube"}], time_basis="measured")
    op = ops_of(Profile(models=table([{"scope": "inference"}]), ops=stored)).loc["a"]
    assert op[["time_us", "std_us", "pipe", "share"]].tolist() == [3, 1, "cube", 1]


def test_path_cycles_are_summed_from_events_and_rank_the_ops():
    events = table({"op": ["a", "a", "b"], "cycles": [1, 1, 50], "path_cycles": [4, 5, 1]}, run=0)
    stored = table({"op": ["b", "a"]}, share_basis="path_cycles", cycles_basis="measured")
    ops = ops_of(Profile(models=table([{"scope": "inference"}]), events=events, ops=stored))
    assert list(ops["share"].items()) == [("a", 0.9), ("b", 0.1)]


def test_ops_that_only_events_mention_are_listed():
    ops = ops_of(replace(npu_profile(), ops=None))
    assert ops.loc["Conv_1", ["op_type", "cycles", "share_basis"]].tolist() == ["Conv", 3000, "work_cycles"]


def test_workloads_stay_apart_in_the_order_of_models():
    profile = merge([cpu_profile([{"Add": 1}], workload="prefill"), cpu_profile([{"Add": 9}], workload="decode")])
    assert Results(profile).ops[["workload", "time_us"]].to_numpy().tolist() == [["prefill", 1], ["decode", 9]]


@given(st.lists(st.dictionaries(st.sampled_from(["A_0", "A_1", "B_0"]), st.integers(1, 999), min_size=1), min_size=1))
def test_op_times_add_up_to_a_possible_run(runs):
    results = Results(cpu_profile(runs))
    totals = [sum(run.values()) for run in runs]
    assert min(totals) - 1e-6 <= results.ops["time_us"].sum() <= max(totals) + 1e-6
    assert results.ops["mean_us"].sum() == pytest.approx(np.mean(totals))
    assert results.op_types["time_us"].sum() == pytest.approx(results.ops["time_us"].sum())
    assert results.ops["cumulative_share"].iloc[-1] == pytest.approx(1)

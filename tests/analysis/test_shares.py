from qprof_jupyter.analysis.results import Results
from qprof_jupyter.core.profile import Profile
from tests.profiles import cpu_profile, npu_profile, table


def results_of(ops):
    return Results(Profile(models=table([{"scope": "inference"}]), ops=table(ops, share_basis="time", op_type="Conv")))


def test_shares_sum_to_one_at_each_level():
    ops = Results(npu_profile()).ops
    assert ops["share"].tolist() == [0.9, 0.1, 0.75, 0.25]
    assert ops["cumulative_share"].tolist() == [0.9, 1, 0.75, 1]


def test_cycles_stand_in_for_time_that_awaits_a_clock():
    ops = results_of({"op": ["a", "b"], "cycles": [1, 3], "time_basis": "derived", "cycles_basis": "measured"}).ops
    assert ops["share"].tolist() == [0.75, 0.25]


def test_cycles_are_never_added_to_microseconds():
    timed = {"op": "a", "time_us": 5, "time_basis": "measured"}
    counted = {"op": "b", "cycles": 9000, "time_basis": "derived", "cycles_basis": "measured"}
    assert results_of([timed, counted]).ops.dropna(subset="share")["op"].tolist() == ["a"]


def test_a_roll_up_sums_what_is_known_and_leaves_the_rest_missing():
    types = Results(cpu_profile([{"Add_0": 1, "Mul_0": 3, "Add_1": 4}])).op_types
    assert types[["op_type", "ops", "time_us"]].to_numpy().tolist() == [["Add", 2, 5], ["Mul", 1, 3]]
    assert types[["macs", "path_cycles"]].isna().all(axis=None)


def test_a_sum_with_an_emulated_part_is_emulated():
    types = results_of({"op": ["a", "b"], "time_us": [1, 3], "time_basis": ["measured", "emulated"]}).op_types
    assert types["time_basis"].tolist() == ["emulated"]
    assert types["cycles_basis"].isna().all()

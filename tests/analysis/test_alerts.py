import pytest

from qprof_jupyter.report import Report
from tests.profiles import cpu_profile

OPS = ("Conv_0", "Conv_1", "Relu_0")


@pytest.mark.parametrize(("stall_us", "is_flagged"), [(4000, True), (50, False)])
def test_stalls_that_wander_between_ops_head_the_report(stall_us, is_flagged):
    runs = [{op: 300 + stall_us * (run % 3 == place) for place, op in enumerate(OPS)} for run in range(9)]
    notes = Report(cpu_profile(runs, overhead_us=1.0)).notes
    assert any("are unreliable" in note for note in notes[:1]) == is_flagged

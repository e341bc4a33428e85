from qprof_jupyter.analysis.results import Results
from qprof_jupyter.analysis.warmup import with_warmup
from tests.profiles import npu_profile, with_phases


def test_phases_of_inferences_are_medians_of_the_steady_runs():
    summary = Results(with_warmup(with_phases(npu_profile()), 1)).phase_summary.set_index("path")
    assert summary["time_us"].to_dict() == {"create session": 900, "create session / load": 200, "execute": 50}

import math

import pytest

from qprof_jupyter import ProfileError
from qprof_jupyter.analysis.clock import with_clock
from qprof_jupyter.analysis.results import Results
from qprof_jupyter.core.profile import Profile
from tests.profiles import cpu_profile, npu_profile, table


def test_derived_cycles_follow_the_clock():
    profile = cpu_profile([{"Add": 4}], clock_mhz=None)
    assert Results(profile).ops["cycles"].isna().all()
    assert Results(with_clock(profile, 1500)).ops.loc[0, ["cycles", "p95_cycles"]].tolist() == [6000, 6000]


def test_derived_time_follows_the_clock():
    ops = table([{"op": "a", "cycles": 3000}], time_basis="derived", cycles_basis="measured")
    profile = Profile(models=table([{"scope": "inference"}]), ops=ops)
    assert Results(with_clock(profile, 1500)).ops.loc[0, "time_us"] == 2


def test_work_cycles_never_become_time():
    ops = Results(with_clock(npu_profile(), 500)).ops.query("nested")
    assert ops["cycles"].tolist() == [3000, 1000]
    assert ops["time_us"].isna().all()


@pytest.mark.parametrize("mhz", [0, -5, math.nan, math.inf, "fast", None, True])
def test_the_clock_must_be_a_positive_number(mhz):
    with pytest.raises(ProfileError, match="positive number of MHz"):
        with_clock(npu_profile(), mhz)

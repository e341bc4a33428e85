from dataclasses import replace

import pytest

from qprof_jupyter.analysis.results import Results
from qprof_jupyter.core.profile import merge
from tests.profiles import cpu_profile, with_timings

HEALTHY = with_timings(cpu_profile([{"Add": 100}] * 5), replay=[105] * 10)


def test_a_healthy_profile_has_only_its_own_notes():
    assert Results(HEALTHY.with_notes("Ours.")).notes == ("Ours.",)


@pytest.mark.parametrize(
    ("profile", "words"),
    [
        (with_timings(HEALTHY, replay=[200] * 10), "No op explains 50 %"),
        (with_timings(HEALTHY, replay=[80] * 10), "25 % more than the latency"),
        (with_timings(HEALTHY, replay=[100]), "one inference"),
        (replace(HEALTHY, timings=None), "runtime's own profiler"),
        (replace(HEALTHY, models=HEALTHY.models.assign(clock_mhz=None)), "no cycles"),
        (replace(HEALTHY, models=HEALTHY.models.assign(inputs="generated")), "generated"),
    ],
)
def test_each_caveat_gets_one_note(profile, words):
    (note,) = Results(profile).notes
    assert words in note


def test_a_note_about_one_of_several_models_names_it():
    (note,) = Results(merge([HEALTHY, cpu_profile([{"Add": 1}] * 5, model="other")])).notes
    assert note.startswith("other: ")

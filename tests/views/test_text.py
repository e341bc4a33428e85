from qprof_jupyter.analysis.results import Results
from qprof_jupyter.views.summary.report import summarise
from qprof_jupyter.views.text import render_text
from tests.profiles import cpu_profile, npu_profile, with_phases


def test_text_gives_latency_ops_bases_phases_and_notes():
    text = render_text(summarise(Results(with_phases(npu_profile())), top=1))
    for words in ("net: 100 µs per inference", "1 more", "work cycles emulated", "create session / load", "Notes"):
        assert words in text


def test_control_characters_in_names_are_spelled_out():
    text = render_text(summarise(Results(cpu_profile([{"a\x1b[2J\n卷积": 1}], model="m\r\u202e")), top=5))
    assert r"a\x1b[2J\n卷积" in text
    assert text.replace("\n", "").isprintable()


def test_ops_too_quick_to_time_are_still_listed():
    assert "Add_0" in render_text(summarise(Results(cpu_profile([{"Add_0": 1}], overhead_us=2)), top=5))

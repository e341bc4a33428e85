import re

from qprof_jupyter.analysis.results import Results
from qprof_jupyter.core.profile import Profile
from qprof_jupyter.views.static_html import render_fragment, render_page
from qprof_jupyter.views.summary.report import summarise
from tests.profiles import cpu_profile, npu_profile, with_phases

KEPT_BY_JUPYTERLAB = {"b", "details", "div", "li", "span", "summary", "table", "tbody", "td", "th", "thead", "tr", "ul"}


def test_the_fragment_has_only_tags_that_survive_sanitising():
    html = render_fragment(summarise(Results(with_phases(npu_profile())), top=5))
    assert set(re.findall(r"<(\w+)", html)) <= KEPT_BY_JUPYTERLAB


def test_bars_are_proportional_to_cost():
    html = render_fragment(summarise(Results(cpu_profile([{"Add": 8, "Mul": 2}])), top=5))
    assert re.findall(r"width:([\d.]+)%", html) == ["100.0", "25.0"] * 2


def test_names_stay_text():
    name = "</title><img src=x onerror=alert(1)>"
    html = render_page(summarise(Results(cpu_profile([{name: 1}], model=name).with_notes(name)), top=5), None)
    assert "<img" not in html
    assert "&lt;img src=x" in html


def test_a_report_with_no_models_says_so_with_its_notes():
    html = render_page(summarise(Results(Profile(notes=("The cell ran no model.",))), top=5), None)
    assert "No inference was profiled." in html
    assert "The cell ran no model." in html

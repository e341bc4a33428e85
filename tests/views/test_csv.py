import io
from dataclasses import replace

import pandas as pd
import pytest

from qprof_jupyter.analysis.results import Results
from qprof_jupyter.views.csv import render_csv
from tests.profiles import cpu_profile


def exported(profile):
    return pd.read_csv(io.BytesIO(render_csv(Results(profile)))).iloc[0]


@pytest.mark.parametrize("name", ["=1+1", "+a", "-a", "@a", "\ta", "\ra"])
def test_formulas_stay_text(name):
    assert exported(cpu_profile([{name: 1}]))["op"] == f"'{name}"


def test_numbers_and_plain_names_are_untouched_and_sources_joined():
    profile = cpu_profile([{'卷积,"a"': 2}])
    row = exported(replace(profile, ops=profile.ops.assign(drift=-1.5, sources=[["=x", "y"]])))
    assert row[["op", "time_us", "drift", "sources"]].tolist() == ['卷积,"a"', 2, -1.5, "'=x; y"]

import qprof_jupyter as qp
from qprof_jupyter.analysis.keys import keys_of
from qprof_jupyter.analysis.results import Results
from qprof_jupyter.views.viewer.pages import partitions_page
from tests.models import decoder, generate, session


def test_one_workloads_macs_are_not_shown_as_anothers():
    model = session(decoder())
    with qp.Profiler(runs=3) as profiler:
        generate(model, prompt=8, steps=3)
    results = Results(profiler.report().profile)
    first, second = ([block["sheet"] for block in partitions_page(results, key)] for key in keys_of(results.models))
    assert "MACs" in first[0]["header"]
    assert not any("MACs" in sheet["header"] or "size" in sheet["header"] for sheet in second)
    assert results.models["workload"][0] in second[0]["caption"]

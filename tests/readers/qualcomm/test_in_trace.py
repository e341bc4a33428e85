import pytest

import qprof_jupyter as qp
from tests.readers import traces

GRAPH = "QNNExecutionProvider_1_0"


def inference(start, cycles, skew):
    call = {"qnn_graph_name": GRAPH, "qnn_operation": "execute", "qnn_event_type": "BACKEND"}
    rows = [
        ("Accelerator (execute) time (cycles)", 0, {"level": "ROOT", "unit": "CYCLES", "value": cycles}),
        ("conv:OpId_17 (cycles)", 0, {"level": "SUB-EVENT", "unit": "CYCLES", "value": cycles}),
        ("QNN (execute) time", 800, {"level": "ROOT", "unit": "US"}),
    ]
    return [
        traces.node(GRAPH, start + 10, 850, "partition", provider="QNNExecutionProvider"),
        traces.run(start, 900),
        *(traces.event("Kernel", name, start + 20 + skew, dur, **call, **args) for name, dur, args in rows),
    ]


@pytest.mark.parametrize("skew", [0, -200, 200])
def test_cycles_stay_with_their_run_when_the_plugins_clock_is_off(tmp_path, skew):
    path = tmp_path / "trace.json"
    path.write_bytes(traces.trace(*inference(1000, 70, skew), *inference(2000, 50, skew)))
    assert qp.load(path).runs["accelerator_cycles"].tolist() == [70, 50]

"""Small Ryzen AI files of one model: Conv and Relu on the NPU, Softmax on the CPU, and a second Conv on the NPU."""

import json

from tests.readers import traces

FIRST, SECOND = "subgraph_(/a/Conv_output_0_vaip_3)", "subgraph_(/b/Conv_output_0_vaip_9)"
UPLOAD, DOWNLOAD = "subgraph_(x)_upload_0", "subgraph_(/b/Conv_output_0)_download_0"
LAYERS = [(UPLOAD, "upload", 5, 1023), (FIRST, "conv2d-fix", 5, 0), (SECOND, "conv2d-fix", 6, 0)]
LAYERS += [(DOWNLOAD, "download", 5, 1023)]
NODES = [
    ("QuantizeLinear", ["x", "s"], "q", "CPU"),
    ("DequantizeLinear", ["q", "s"], "d", "NPU"),
    ("Conv", ["d", "w"], "/a/Conv_output_0", "NPU"),
    ("Relu", ["/a/Conv_output_0"], "/a/Relu_output_0", "NPU"),
    ("Softmax", ["/a/Relu_output_0"], "/Softmax_output_0", "VITIS_EP_CPU"),
    ("Conv", ["/Softmax_output_0", "w"], "/b/Conv_output_0", "DPU"),
]
CREATED_MS = 1_700_000_000_000


def encode(value):
    return json.dumps(value, indent=1).encode()


def records(inferences=4):
    """Calls of 1,040 and 240 cycles, whose layers take 1,000 and 200."""
    found, now = [], 5000
    for group, cycles in [(5, 1000), (6, 200)] * inferences:
        for kind, wait in [(10, 500), (1, 10), (3, 10), (2, cycles), (0, 10), (11, 10)]:
            now += wait
            found.append({"id": kind << 20 | (group << 10 if kind < 10 else 0), "cycle": now})
    return found


def timers(stamps=None, capacity=1000):
    header = {"time_created": CREATED_MS, "clock_freq_MHz": 1000, "buffer_size": 12 * capacity}
    return encode({"header": header, "record_timer_ts": records() if stamps is None else stamps})


def wrapped_timers():
    """The last 45 of 72 records: three whole inferences, and one whole call before them."""
    kept = records(6)[-45:]
    return timers(kept[17:] + kept[:17], capacity=45)


def layer_list(layers=LAYERS):
    events = [
        {"id": kind << 20 | group << 10 | index, "name": name, "op_type": op_type, "start": kind == 3, "type": "layer"}
        for name, op_type, group, index in layers
        for kind in (3, 2)
    ]
    return encode({"events": events})


def report(nodes=NODES):
    stats = [
        {"output": [out], "input": ins, "opType": op, "device": at, "comment": f"@1 [{out}:(ty=1,shape=[1,2,4,4])]"}
        for op, ins, out, at in nodes
    ]
    counts = [{"device": "NPU", "count": 2}, {"device": "Actually running on NPU", "count": 2}]
    return encode({"deviceStat": [{"name": "all", "nodeNum": len(nodes)}], "nodeStat": stats, "subgraphStat": counts})


def fused():
    def ports(at):
        return [{"id": f"{way}{at}", "name": f"t{at + (way == 'out')}", "direction": way} for way in ("in", "out")]

    operators = [{"name": row[0], "operator_type": row[1], "ports": ports(at)} for at, row in enumerate(LAYERS)]
    links = [{"from_port_id": f"out{at}", "to_port_id": f"in{at + 1}"} for at in range(3)]
    return encode({"flexml_graph_metadata": {"blocks": [{"operators": operators}], "connections": links}})


def context():
    parts = [["d", "/a/Conv_output_0", "/a/Relu_output_0"], ["/b/Conv_output_0"]]
    config = {"cacheKey": "k", "cacheDir": "C:\\Users\\ada", "onnxPath": "C:\\Users\\ada\\tiny.onnx"}
    return encode({"metaDef": [{"device": "DPU", "nodes": nodes} for nodes in parts], "config": config})


def runtime_trace(runs=4):
    events, npu = [], "VitisAIExecutionProvider"
    for start in range(100, 100 * (runs + 1), 100):
        events += [
            traces.node("vitis_a", start + 1, 20, "super_layer", provider=npu),
            traces.node("/Softmax", start + 25, 10, "Softmax", node_index=1),
            traces.node("vitis_b", start + 40, 10, "super_layer", provider=npu, node_index=2),
            traces.run(start, 60),
        ]
    return traces.trace(*events)


def write(folder, files):
    folder.mkdir(parents=True, exist_ok=True)
    for name, content in files.items():
        (folder / name).write_bytes(content)
    return folder


INT8 = {
    "record_timer_ts.json": timers(),
    "dpu_timestamp_info.json": layer_list(),
    "vitisai_ep_report.json": report(),
    "fused_viz.json": fused(),
    "context.json": context(),
    "summary.csv": f"Profile Summary\nMsec since Epoch: {CREATED_MS + 90}\nXRT build version: 2.19.0\n\n"
    "APPLICATION_RUN_TIME_MS,all,12.5,\n".encode(),
}
BF16 = {
    "graph_partition_trace.csv": b"Node, Type, Subgraph/CustomOp, Status\n/a/Conv,Conv,vaiml_par_0,Supported\n"
    b"/Softmax,Softmax,,Not supported: rank 5, axis 1\n/b/Conv,Conv,vaiml_par_1,Supported\n",
    "gops.csv": b"Node,OPs\n/a/Conv,6000\n/Softmax,1000\n/b/Conv,3000\n=Cast->y,0\n",
    "final-vaiml-pass-summary.txt": b"--- Final Summary of VAIML Pass ---\nModel: C:\\Users\\ada\\tiny.onnx\n"
    b"Number of operators in the model: 3\nNumber of subgraphs supported by VAIML: 2\n"
    b"Number of subgraphs offloaded by VAIML: 1\nSubgraph vaiml_par_0 stats:\n  Type: npu\n  OPs: 6,000\n",
    "preliminary-vaiml-pass-summary.txt": b"--- Preliminary Summary of VAIML Pass ---\n"
    b"Number of operators in the model: 3\nNumber of operators supported by VAIML: 2(66.667%)\n",
    "reasons.json": encode([{"node_name": "/Softmax", "reason": "unsupported axis"}]),
}
DPU_REPORT = encode({"subgraphs": [{"status": "OK", "subgrpahName": "s", "tryFuse": {"body": ["d"]}}]})
FILES = {**INT8, **BF16, "vitisai_ep_dpu_report.json": DPU_REPORT}

"""One small made-up HTP capture, in each of the files that the SDK writes for it."""

import json
from typing import NamedTuple

START = 5_000_000_000  # past 32 bits


class Piece(NamedTuple):
    id: int
    name: str
    op: str
    tid: int
    flag: str
    start: int
    cycles: int
    path: int


PIECES = [
    Piece(0x1002, "q::InputSlice", "Input", 256, "dma", 0, 100, 100),
    Piece(0x1011, "q::Weights", "_a_Conv", 256, "dma_wait", 100, 50, 50),
    Piece(0x2011, "q::ConvLayer", "_a_Conv", 256, "hmx", 150, 450, 450),
    Piece(0x1012, "q::Tanh", "_b_Tanh", 512, "hvx", 300, 700, 300),
]
UNITS = {256: "HMX", 512: "HVX"}
TRAFFIC = {"dram_read": 60, "dram_write": 40, "vtcm_read": 7, "vtcm_write": 3}


def encoded(content):
    return json.dumps(content, indent=1).encode()


def qhas(pieces=PIECES, start=START):
    threads = [
        {"type": unit, "tid": tid, "cycles_used": sum(p.cycles for p in pieces if p.tid == tid)}
        for tid, unit in UNITS.items()
    ]
    nodes = [
        {
            "qnn_op": op,
            "cycles": sum(p.cycles for p in pieces if p.op == op),
            "num_dominant_path_cycles_htp_0": sum(p.path for p in pieces if p.op == op),
        }
        for op in dict.fromkeys(p.op for p in pieces)
    ]
    instances = [
        {"op_id": hex(p.id), "htp_op": p.name, "qnn_op": p.op, "tid": p.tid, "start_cycle": start + p.start}
        | {"cycles": p.cycles, "num_dominant_path_cycles": p.path, p.flag: True, **TRAFFIC}
        for p in pieces
    ]
    core = {"htp": 0, "timeline_cycles": 1000, "time_us": 90, "graph_execute_us": 10, "percent_utilization": 90}
    core |= {"qnn_nodes": len(nodes), "htp_nodes": len(pieces), "htp_resources": {"data": threads}}
    tables = {"htp_overall_summary": [core], "qnn_op_instances_nodes": nodes, "htp_op_instances": instances}
    return {"model_id": "tiny", "data": {name: {"data": rows} for name, rows in tables.items()}}


def op_trace(start=START):
    events = [{"ph": "X", "name": "$Const", "pid": 3, "tid": 1, "ts": 9, "dur": 5, "args": {"HTP Op Type": "$Const"}}]
    for p in reversed(PIECES):
        arguments = {"ID": f"{p.id:#018x}", "HTP Op Type": p.name, "QNN Op Name": p.op, "Start Cycle": start + p.start}
        arguments |= {"Dominant Path Cycles": p.path, "Flags": [p.flag.replace("h", "uses_h")]}
        shared = {"ph": "X", "name": p.name, "tid": p.tid, "ts": 46 + p.start, "dur": p.cycles, "args": arguments}
        events += [shared | {"pid": pid} for pid in (0, 3)]
    events.append({"ph": "C", "name": "VTCM alloc", "pid": 3, "ts": 146, "args": {"": 2048}})
    events += [
        {"ph": "M", "name": "thread_name", "pid": 3, "tid": tid, "args": {"name": f"Type: {unit}"}}
        for tid, unit in UNITS.items()
    ]
    events.append({"ph": "M", "name": "process_name", "pid": 3, "args": {"name": "Core 0 Overview"}})
    return {"traceEvents": events}


def runtrace(names=("QNN DSP Execute", "Graph Execute"), prefix="stat_"):
    events = []
    for run, ticks in enumerate((192, 96, 96)):
        for name, lead in zip(names, (960, 0), strict=True):
            first, cycle = 10_000 * (run + 1), START - 10 + 10**6 * run
            marks = {"start_ticks": first - lead, "end_ticks": first + ticks}
            marks |= {"start_cycles": cycle - lead, "end_cycles": cycle + 1100}
            arguments = {prefix + key: value for key, value in marks.items()} | {"graph_name": "tiny"}
            events.append({"ph": "X", "name": name, "ts": first, "dur": ticks, "args": arguments})
    return {"traceEvents": events}


def htp_graph():
    nodes, read = {}, "0x1"
    for p in PIECES[:1] + PIECES[2:]:
        figures = {"qnn_op_name": p.op, "cycles_start": START + p.start, "cycles_duration": p.cycles}
        wrapped = {name: {"100": value} for name, value in figures.items()}
        name = f"{p.id:#018x}"
        nodes[name] = {"type": p.name, "input_names": [read], "output_names": [name], "scalar_params": wrapped}
        read = name
    tensors = {name: {"dims": [1, 8], "data_type": 0x408, "type": 3} for name in nodes}
    return {"model.cpp": "htp_graph", "graph": {"nodes": nodes, "tensors": tensors}}


def net():
    nodes = {
        "_a_Conv": {"type": "Conv2d", "input_names": ["x", "w"], "output_names": ["a"], "macs_per_inference": "0"},
        "_b_Tanh": {"type": "ElementWiseNeuron", "input_names": ["a"], "output_names": ["y"]},
    }
    kinds = {"x": 0, "w": 4, "a": 3, "y": 1}
    tensors = {name: {"dims": [1, 8], "data_type": 0x216, "type": kind} for name, kind in kinds.items()}
    return {"model.cpp": "tiny.cpp", "graph": {"nodes": nodes, "tensors": tensors}}


def linting_trace():
    slices = [
        ("Wait", "Foreground", 0, 10),
        ("a: b:OpId_17 (cycles)", "Foreground", 10, 300),
        ("c:OpId_18 , a: b:OpId_17 ", "Background", 10, 250),
        ("OpId_19 (cycles)", "Foreground", 310, 100),
    ]
    return {"traceEvents": [dict(zip(("name", "tid", "ts", "dur"), row, strict=True), ph="X") for row in slices]}


FILES = {
    "tiny_qnn_htp_analysis_summary.json": encoded(qhas()),
    "tiny.json": encoded(op_trace()),
    "tiny_runtrace.json": encoded(runtrace()),
    "tiny_htp.json": encoded(htp_graph()),
    "tiny_net.json": encoded(net()),
    "linting.json": encoded(linting_trace()),
}

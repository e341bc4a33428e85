"""Small QNN logs in each format. The same made-up inferences are written every way."""

import json

OPS = {"Input OpId_2": 100, "/a/Conv:OpId_17": 6000, "odd: name, too:OpId_20": 0, "OpId_21": 900, "Output OpId_3": 3000}
LATENCIES = (9000, 1000, 1010, 990)
HEADER = "Msg Timestamp,Message,Time,Unit of Measurement,Timing Source,Event Level,Event Identifier"
FINALIZE = [
    (0, "RPC (finalize) time", 40, "us"),
    (0, "QNN (finalize) time", 700, "us"),
    (1, "VTCM Allocation", 9, "us"),
]


def execute(latency, ops=OPS, linting=False, threads=4):
    """Rows of depth, identifier, value and unit."""
    rows = [
        (0, "Number of HVX threads used", threads, "count"),
        (0, "RPC (execute) time", latency - 100, "us"),
        (0, "Time for HVX + HMX power on and acquire", 19200, "us"),
    ]
    if ops:
        total = f"Accelerator ({'critical path ' * linting}execute) time (cycles)"
        rows.append((0, total, sum(ops.values()) + 7 * len(ops) * linting, "cycles"))
    for name, cycles in ops.items():
        rows.append((1, f"{name} (cycles)", cycles, "cycles"))
        if linting:
            rows += [(2, "Wait (Scheduler) time", 7, "cycles"), (2, "Overlap time", 50, "cycles")]
            rows += [(3, "Output OpId_3 ", "", "cycles"), (2, "Resources", "HVX, HMX", "cycles")]
    return [*rows, (0, "Accelerator (execute) time", 600, "us"), (0, "QNN (execute) time", latency, "us")]


def runs(**options):
    return [execute(latency, **options) for latency in LATENCIES]


def _file(lines):
    return "".join(f"{line}\n" for line in lines).encode()


def _cell(value):
    return f'"{value}"' if isinstance(value, str) else value


def viewer_csv(inferences, graphs=("net",)):
    lines = ["input log file location, /home/me/x.log", "Backend version, v2.45.0", HEADER.replace(",", ", ")]
    lines.append("1,INIT,5000,US,NETRUN,ROOT,null")
    calls = [("FINALIZE", 0, FINALIZE), *(("EXECUTE", n % len(graphs), rows) for n, rows in enumerate(inferences))]
    for message, graph, rows in calls:
        lines.append(f"1,{message},{rows[-1][2]},US,NETRUN,ROOT,Graph {graph}: {graphs[graph]}")
        for depth, name, value, unit in rows:
            level = "SUB-" * depth + "EVENT" if depth else "ROOT"
            lines.append(f"1,{message},{_cell(value)},{unit.upper()},BACKEND,{level},{name}")
    return _file([*lines, "0,EXECUTE IPS,9.25,INF/SEC,NETRUN,ROOT,null"])


def provider_csv(calls):
    lines = [HEADER]
    for depth, name, value, unit in (row for rows in calls for row in rows):
        message = {"QNN (execute) time": "EXECUTE", "QNN (finalize) time": "FINALIZE"}.get(name, "BACKEND")
        lines.append(f"0,{message},{_cell(value)},{unit.upper()},BACKEND,{'SUB-EVENT' if depth else 'ROOT'},{name}")
    return _file(lines)


def _text(rows, separator=" : ", indent=0, share=""):
    for depth, name, value, unit in rows:
        figure = "" if depth == 3 else separator + (value if isinstance(value, str) else f"{value}  {unit}")
        yield " " * (indent + 4 * depth) + (share if depth == 1 and unit == "cycles" else "") + name + figure


def htp_text(inferences):
    lines = ["Qnn Init/Prepare/Finalize/De-Init/Execute Statistics:", "Finalize Stats:", "-----"]
    lines += ["    Backend (QNN (finalize) time): 700 us", "Printing All Data Received From Back End"]
    lines += ["Finalize Stats:", *_text(FINALIZE), "Execute Stats: "]
    for number, rows in enumerate(inferences, 1):
        lines += [f"Execute Stat {number}", "", *_text(rows)]
    return _file(lines)


def averages_text():
    lines = ["Qnn Init/Prepare/Finalize/De-Init/Execute Statistics:"]
    for title, latency in (("Average", 1200), ("Min", 1000), ("Max", 9000)):
        lines += [f"Execute Stats ({title}):", "-----", "Total Inference Time: ", "-----", "Graph 0 (net):"]
        lines.append(f"    NetRun: {latency} us")
        for depth, name, value, unit in execute(latency - 5):
            lines.append(f"        {name}: {value} {unit}" if depth else f"    Backend ({name}): {value} {unit}")
    return _file(lines)


def delegate_text(graphs, warmup=1):
    lines = ["[PROFILER API VERSION] : 1.0.0", "-----Finalize Info-----", "  Graph index: 0", *_text(FINALIZE, ": ", 4)]
    lines.append("-----Execute Info-----")
    for index, inferences in enumerate(graphs):
        lines.append(f"  Graph index: {index}")
        lines += [line for rows in inferences for line in _text(rows, ": ", 4, " 1.00% | ")]
    lines += ["-----Summary-----", "  Graph index:0", f"   Warmup (first {warmup} events):"]
    for title, value in (("", 9000), ("Mean:", 1000), ("Stdev:", 10)):
        lines += [f"   {title}", f"      QNN (execute) time: {value}.00 us"]
    lines += ["-----Per-op Avg Time-----", "  60.00% | /a/Conv:OpId_17 (cycles): 6000.50 cycles"]
    return _file([*lines, "-----Top 1 by Computation Time-----", " 60.00% | 6000.5 cycles | /a/Conv:OpId_17 (cycles)"])


def viewer_json(inferences):
    def message(method, rows):
        levels = {0: []}
        for depth, name, value, unit in rows:
            levels[depth + 1] = []
            unit = {"us": "MICROSEC"}.get(unit, unit.upper())
            levels[depth].append({"identifier": name, "unit": unit, "value": value, "sub-events": levels[depth + 1]})
        return {"method": method, "profilingEvents": levels[0]}

    messages = [message("BACKEND_FINALIZE", FINALIZE), *(message("BACKEND_EXECUTE", rows) for rows in inferences)]
    messages.append(message("APP_EXECUTE_IPS", [(0, "duration", 99999, "us")]))
    return json.dumps({"metadata": {"inputLogFileLocation": "/home/me/x.log"}, "messages": messages}).encode()


def ai_hub(layers=(("conv", "CONV_2D", "NPU", 30, 6000), ("add", "ADD", "NPU", 10, 2000)), times=LATENCIES):
    fields = ("name", "type", "compute_unit", "execution_time", "execution_cycles")
    summary = {"estimated_inference_time": 990, "all_inference_times": times, "first_load_time": 50, "compile_time": 0}
    detail = [dict(zip(fields, layer, strict=True)) for layer in layers]
    return json.dumps({"execution_summary": summary, "execution_detail": detail}).encode()


WRITERS = {
    "viewer.csv": viewer_csv,
    "provider.csv": lambda inferences: provider_csv([FINALIZE, *inferences]),
    "htp.txt": htp_text,
    "delegate.txt": lambda inferences: delegate_text([inferences]),
    "viewer.json": viewer_json,
}
FILES = {
    **{name: write(runs()) for name, write in WRITERS.items()},
    "linting.csv": viewer_csv(runs(linting=True)),
    "averages.txt": averages_text(),
    "ai_hub.json": ai_hub(),
}

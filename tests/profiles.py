"""Small hand-made profiles."""

from dataclasses import replace

import pandas as pd

from qprof_jupyter.core.profile import Profile

KEY = {"model": "net", "workload": "all"}


def table(rows, **constants):
    return pd.DataFrame(rows).assign(**(KEY | constants))


def cpu_profile(runs, *, latencies=None, overhead_us=None, clock_mhz=1000.0, warmup=False, **key):
    """`runs` holds one {op: duration_us} per inference. An op's type is its name up to the first underscore."""
    events, starts, now = [], [], 0.0
    latencies = latencies or [sum(run.values()) for run in runs]
    for number, run in enumerate(runs):
        starts.append(now)
        for op, duration in run.items():
            timing = {"start_us": now, "duration_us": duration, "span_us": duration}
            events.append({"run": number, "op": op, "op_type": op.split("_")[0], **timing})
            now += duration
        now = max(now, starts[-1] + latencies[number])
    events = table(events, kind="compute", device="CPU", thread="1", overhead_us=overhead_us, **key)
    bases = {"share_basis": "time", "time_basis": "measured", "cycles_basis": "derived"}
    return Profile(
        models=table([{"scope": "inference", "clock_mhz": clock_mhz, "calls": len(runs)}], **key),
        runs=table({"run": range(len(runs)), "start_us": starts, "latency_us": latencies}, warmup=warmup, **key),
        events=events,
        ops=table(events[["op", "op_type", "device"]].drop_duplicates(), **bases, **key),
    )


def with_timings(profile, **latencies_by_source):
    series = [
        table({"call": range(len(latencies)), "latency_us": latencies}, source=source)
        for source, latencies in latencies_by_source.items()
    ]
    return replace(profile, timings=pd.concat(series))


def basic_profile(**latencies_by_source):
    return with_timings(Profile(models=table([{"scope": "inference"}])), **latencies_by_source)


def npu_profile():
    """A partition and a CPU op, with two emulated ops inside the partition that have cycles and no start."""
    profile = cpu_profile([{"Partition_0": 90, "Softmax_0": 10}] * 5)
    inner = [{"op": "Conv_1", "op_type": "Conv", "cycles": 3000}, {"op": "Relu_1", "op_type": "Relu", "cycles": 1000}]
    events = table([{**op, "run": run} for run in range(5) for op in inner], kind="compute", device="NPU")
    ops = table(inner, device="NPU", parent="Partition_0", share_basis="work_cycles", cycles_basis="emulated")
    return replace(profile, events=pd.concat([profile.events, events]), ops=pd.concat([profile.ops, ops]))


def capture_profile():
    """No run markers, and some communication."""
    rows = [("Add_0", "compute", 10), ("Add_0", "compute", 30), ("Mul_0", "compute", 60), ("Send", "communication", 7)]
    events = pd.DataFrame(rows, columns=["op", "kind", "duration_us"])
    ops = table({"op": ["Add_0", "Mul_0", "Send"], "op_type": ["Add", "Mul", "Send"]}, time_basis="measured")
    return Profile(models=table([{"scope": "capture"}]), events=table(events), ops=ops)


def with_phases(profile):
    setup = [{"phase": "create session", "time_us": 900}, {"phase": "load", "parent": "create session", "time_us": 200}]
    each_run = [{"phase": "execute", "run": run, "time_us": time} for run, time in enumerate([500, 40, 60])]
    return replace(profile, phases=pd.concat([table(setup, workload=None), table(each_run)]))

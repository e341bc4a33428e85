"""Small traces, written with the runtime's own spacing and, like it, with nothing escaped."""

import json

import pandas as pd


def event(cat, name, ts, dur, tid=1, **args):
    def value(item):
        return f'"{item}"' if isinstance(item, str | int) else json.dumps(item, separators=(",", ":"))

    fields = ",".join(f'"{key}" : {value(item)}' for key, item in args.items())
    times = f'"pid" :7,"tid" :{tid},"dur" :{dur},"ts" :{ts}'
    return f'{{"cat" : "{cat}",{times},"ph" : "X","name" :"{name}","args" : {{{fields}}}}}'


def node(name, ts, dur, op="Add", tid=1, **args):
    usual = {
        "op_name": op,
        "provider": "CPUExecutionProvider",
        "node_index": 0,
        "input_type_shape": [{"float": [1, 4]}, {"int64": []}],
        "output_type_shape": [{"float": [1, 4]}],
    }
    return event("Node", f"{name}_kernel_time", ts, dur, tid, **usual | args)


def run(ts, dur, tid=1):
    return event("Session", "model_run", ts, dur, tid)


def trace(*events):
    return ("[\n" + ",\n".join(events) + "\n]\n").encode()


def plain_trace(runs=3):
    events = [event("Session", "model_loading_uri", 0, 30), event("Session", "session_initialization", 35, 50)]
    for start in range(100, 100 * (runs + 1), 100):
        events += [node("a", start + 1, 10), node("body", start + 25, 5), node("loop", start + 20, 30, "Loop")]
        events.append(run(start, 60))
    return trace(*events)


def assert_same_tables(left, right):
    for name, table in left.tables().items():
        pd.testing.assert_frame_equal(table, right.tables()[name], check_exact=True)


def assert_valid(profile):
    events, ops = profile.events, profile.ops
    assert (events.duration_us >= 0).all()
    assert (events.duration_us <= events.span_us).all()
    assert not ops.duplicated(["workload", "op"]).any()
    assert set(events.workload) | set(ops.workload) <= set(profile.models.workload)
    assert profile.models.calls.sum() == len(profile.runs)
    counted = events[events.run.notna()]
    for key, table in (("op", ops), ("run", profile.runs)):
        listed = set(zip(table.workload, table[key], strict=True))
        assert set(zip(counted.workload, counted[key], strict=True)) <= listed

"""Hand-made profiles that have a graph and costs."""

from dataclasses import replace

from qprof_jupyter.core.profile import Profile
from tests.profiles import cpu_profile, table


def with_ops(times, **columns):
    profile = cpu_profile([times])
    return replace(profile, ops=profile.ops.assign(**columns))


def with_graph(profile, wiring, sizes=None):
    """`wiring` maps each op to its inputs. Its output has its name; `x` is the input, and the last op the output."""
    rows = [{"op": op, "op_type": op.split("_")[0], "inputs": reads, "outputs": [op]} for op, reads in wiring.items()]
    roles = {"x": "input", "w": "constant", rows[-1]["op"]: "output"}
    tensors = [{"tensor": name, "bytes": n, "role": roles.get(name, "activation")} for name, n in (sizes or {}).items()]
    return replace(profile, graph=table(rows), tensors=table(tensors, graph="optimized"))


def static_profile():
    nodes = {"node": list("abc"), "op_type": ["Relu", "Conv", "Odd"], "module": ["f.a", "f.b", ""]}
    models = table([{"scope": "static", "macs": 3000, "parameters": 20}])
    return Profile(models=models, nodes=table(nodes, macs=[0, 3000, None]))

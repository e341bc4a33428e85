"""Rules on what holds the hardware back."""

from collections.abc import Iterator

import pandas as pd

from qprof_jupyter.analysis.findings.finding import LEAST_SHARE, Finding
from qprof_jupyter.analysis.findings.workload import Level, Workload, described
from qprof_jupyter.core.families import family_of
from qprof_jupyter.core.units import percent

HEAVY_MACS = 1e6  # per execution; a smaller op cannot fill the machine
LOW_EFFICIENCY = 0.15  # healthy convolutions reach 25 to 90 %
LEAST_WASTE = 0.10
MOSTLY = 0.5
LEAST_DRAM_BYTES = 100_000
BUSY_PIPE = 0.8
LEAST_KERNEL_US = 10.0  # the ratios of a shorter kernel are mostly its start

_BELOW_ROOFLINE = {
    "Convolution": "The fastest kernels are 2-D convolutions with a multiple of 16 channels in each group. "
    "Pad the channels or use fewer groups, and write a 1-D convolution as 2-D with height 1.",
    "Matrix": "The fastest kernel is one large MatMul with a constant weight. Merge small products into one.",
}
_TRY_ALONE = "Try other shapes and data types on the op alone, with qp.profile_op."
_FIT_ON_CHIP = (
    "Make their tensors fit on the chip: quantize weights and activations to 8 bits, shrink or tile the input, "
    "and compile with all of the chipset's VTCM (vtcm_mb)."
)
# A kernel that keeps the matrix unit busy is doing what the chip is for, so that pipe has no entry.
_PIPES = {
    "vec": "Use float16, and replace chains of element-wise ops with a fused kernel.",
    "scalar": "The time goes to addresses and control. Use static shapes, with the last axis a multiple of 32 bytes.",
    "mte1": "Make the matrix dimensions multiples of 16, and use a larger batch so that each tile is reused.",
    "mte2": "Load less: quantize the weights, use a larger batch to reuse them, or fuse neighbouring ops.",
    "mte3": "Store less: use float16 outputs, or fuse each op with the one that reads it.",
    "fixpipe": "Results leave the matrix unit slower than it makes them. Use float16 outputs, in multiples of 16.",
}


def below_roofline(workload: Workload) -> Iterator[Finding]:
    for level in workload.levels:
        ops = level.ops
        heavy = (ops["macs"] >= HEAVY_MACS * ops["executions"].fillna(1)) & ~ops["bound"].isin(["memory", "overhead"])
        # Judged by its fastest run, so that a busy machine is not taken for a slow kernel.
        at_best = ops["efficiency"] * (ops["time_us"] / ops["min_us"]).fillna(1).clip(lower=1)
        ops = ops[heavy & (at_best < LOW_EFFICIENCY)]
        wasted = (ops["share"] * (1 - ops["efficiency"])).sum()
        if level.basis == "time" and wasted >= LEAST_WASTE:
            efficiency = 1 - wasted / ops["share"].sum()
            message = (
                f"{described(ops)} ran at {percent(efficiency)} of the roofline. "
                f"The time beyond it is {level.of_whole(wasted)}."
            )
            advice = _BELOW_ROOFLINE.get(family_of(ops["op_type"].iloc[0]), _TRY_ALONE)
            yield level.finding(ops, message, advice)._replace(share=wasted)


def wait_bound(workload: Workload) -> Iterator[Finding]:
    for level in workload.levels:
        if level.ops["overlap_cycles"].notna().any():
            yield from _waits_between_ops(level)
        elif (ops := level.ops[_mostly_waits(level.ops)])["share"].sum() >= LEAST_SHARE:
            waiting = min(ops["wait_cycles"].sum() / ops["cycles"].sum(), 1)
            message = f"{described(ops)} waited for transfers in {percent(waiting)} of their cycles: {level.cost(ops)}."
            yield level.finding(ops, message, _FIT_ON_CHIP)


def dram_bound(workload: Workload) -> Iterator[Finding]:
    for level in workload.levels:
        dram = level.ops["dram_bytes"]
        ops = level.ops[(dram >= LEAST_DRAM_BYTES) & (dram >= level.ops["vtcm_bytes"]) & ~_mostly_waits(level.ops)]
        if ops["share"].sum() >= LEAST_SHARE:
            message = (
                f"{described(ops)} moved {ops['dram_bytes'].sum() / 1e6:,.1f} MB through DRAM, against "
                f"{ops['vtcm_bytes'].sum() / 1e6:,.1f} MB on the chip: {level.cost(ops)}."
            )
            yield level.finding(ops, message, _FIT_ON_CHIP)


def bounding_pipe(workload: Workload) -> Iterator[Finding]:
    for level in workload.levels:
        long_enough = level.ops["time_us"] >= LEAST_KERNEL_US * level.ops["executions"].fillna(1)
        bounded = level.ops[(level.ops["bound_ratio"] >= BUSY_PIPE) & long_enough]
        for pipe in bounded["bound"].dropna().unique():
            ops, advice = bounded[bounded["bound"] == pipe], _PIPES.get(pipe.partition(" ")[0])
            if advice and ops["share"].sum() >= LEAST_SHARE:
                busy = (ops["bound_ratio"] * ops["share"]).sum() / ops["share"].sum()
                message = f"The pipe {pipe} is {percent(busy)} busy in {described(ops)}: {level.cost(ops)}."
                yield level.finding(ops, message, advice)


def _mostly_waits(ops: pd.DataFrame) -> "pd.Series[bool]":
    return (ops["wait_cycles"] >= MOSTLY * ops["cycles"]) & (ops["cycles"] > 0)


def _waits_between_ops(level: Level) -> Iterator[Finding]:
    """At linting level a wait is the gap before an op, and no part of its cycles."""
    whole = level.ops["cycles"].sum() + level.ops["wait_cycles"].sum()
    ops = level.ops[level.ops["wait_cycles"] > level.ops["cycles"]].sort_values("wait_cycles", ascending=False)
    if len(ops) and (share := ops["wait_cycles"].sum() / whole) >= LEAST_SHARE:
        message = f"{described(ops)} waited longer than they ran. The waits are {percent(share)} of the main thread."
        advice = "They wait for other threads or for transfers. Simplify the ops that feed them, or quantize to 8 bits."
        yield Finding(message, advice, share, "main_thread_cycles", ops["op"].tolist())

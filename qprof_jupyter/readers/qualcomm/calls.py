"""What every QNN log format is parsed into: a list of API calls, each with its tree of events."""

from dataclasses import dataclass, field

from qprof_jupyter.readers.qualcomm import tree

EXECUTE = "execute"
MAX_VALUE = 2.0**63


@dataclass(slots=True)
class Call:
    phase: str  # execute, finalize, init and the like
    roots: list[tree.Event]
    graph: str | None = None  # each graph is a model; None where the file names none
    partition: str | None = None  # where one inference takes a call to each of several
    warmup: bool | None = None
    statistic: str | None = None  # mean, min or max, for a call that stands for many
    device: str | None = None


@dataclass(slots=True)
class Log:
    calls: list[Call]
    metadata: dict[str, str | float] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)


def phase_name(title: str) -> str:
    """`DE-INIT` and `De-Init` become `deinit`, as the backend spells it."""
    return title.strip().lower().replace("-", "")


def netrun_event(phase: str, time_us: float | None) -> tree.Event:
    """The application's own timing of a call, named as the backend names its own."""
    return tree.Event(f"NetRun ({phase}) time", time_us, tree.MICROSECONDS)


def backend_identifier(identifier: str, phase: str) -> str:
    return f"QNN ({phase}) time" if identifier.lower() in ("null", "") else identifier


def graph_numbers(executes: list[Call]) -> list[int]:
    """Number calls from 0 by the ops that they ran, for formats that name no graph."""
    numbers: dict[tuple[str, ...], int] = {}
    signatures = (tuple([op.identifier for op in tree.op_events(call.roots)]) for call in executes)
    return [numbers.setdefault(signature, len(numbers)) for signature in signatures]


def separate_by_ops(executes: list[Call]) -> int:
    """Keep inferences with different ops in different models. Returns how many there are."""
    numbers = graph_numbers(executes)
    if len(executes) > 1 and "qnn" not in tree.nested_times(executes[-1].roots):
        numbers[-1] = numbers[-2]  # cut off, and no graph of its own
    count = len(set(numbers))
    if count > 1:
        for call, number in zip(executes, numbers, strict=True):
            call.graph = f"unnamed graph {number + 1}"
    return count

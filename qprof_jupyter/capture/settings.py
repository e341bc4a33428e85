"""What the user asks of a measurement, checked before any work starts."""

from dataclasses import dataclass
from numbers import Real

from qprof_jupyter.capture import calibration
from qprof_jupyter.capture.worker import Request
from qprof_jupyter.core.arguments import whole_number
from qprof_jupyter.core.errors import ProfileError

LEVELS = ("basic", "detailed", "optrace")
MAX_MEMORY_HZ = 10_000  # faster sampling would take a core from the model


@dataclass(frozen=True)
class Settings:
    level: str = "detailed"
    runs: int | None = None
    warmup: int | None = None
    memory_hz: float = 200  # samples of the process's memory a second, at level optrace
    budget_s: float = Request.budget_s
    cold_start: bool = True
    with_graph: bool = True  # trace the ops to the model; a repeat of the same model can do without

    def __post_init__(self) -> None:
        if self.level not in LEVELS:
            raise ProfileError(f"Unknown level {self.level!r}. Choose one of: {', '.join(LEVELS)}.")
        for name, least in (("runs", 1), ("warmup", 0)):
            if getattr(self, name) is not None:
                object.__setattr__(self, name, whole_number(name, getattr(self, name), least))
        rate: object = self.memory_hz
        if isinstance(rate, bool) or not isinstance(rate, Real) or not 1 <= float(rate) <= MAX_MEMORY_HZ:
            raise ProfileError(f"memory_hz cannot be {rate!r}. Give 1 to {MAX_MEMORY_HZ:,} samples a second.")
        object.__setattr__(self, "memory_hz", float(rate))

    @property
    def detects_warmup(self) -> bool:
        return self.runs is None and self.warmup is None

    def plan(self) -> Request:
        """A request that lacks only the model and its inputs."""
        trace = self.level != "basic"
        probes = calibration.probes() if trace else []
        memory_hz = self.memory_hz if self.level == "optrace" else None
        return Request(
            model=b"",
            jobs=[],
            trace=trace,
            runs=self.runs,
            warmup=self.warmup,
            probes=probes,
            memory_hz=memory_hz,
            budget_s=self.budget_s,
            cold_start=self.cold_start,
        )

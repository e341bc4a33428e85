"""Another machine: what it is, what it offers, and how to measure on it."""

import re
import tempfile
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import msgspec

from qprof_jupyter.capture.backends import BACKENDS, Backend, backends_among, choose_backend
from qprof_jupyter.capture.child import crash, read_answer
from qprof_jupyter.capture.chipsets import CHIPSETS
from qprof_jupyter.capture.remote.address import Address, parse_address
from qprof_jupyter.capture.remote.archive import is_plain_name
from qprof_jupyter.capture.remote.bundles import WORKER, Bundle, model_bundle
from qprof_jupyter.capture.remote.connection import Errand, carry_out
from qprof_jupyter.capture.worker import Progress, Request, Result, protocol
from qprof_jupyter.core.errors import ProfileError

SURVEY_TIMEOUT_S = 120
_ALIASES = {"X1E80100": "SC8380XP"}  # Linux's name for a chipset, where it is not the compiler's


class Machine(msgspec.Struct, frozen=True):
    system: str
    architecture: str
    cpu: str
    cores: int | None
    python: str
    onnxruntime: str


class Survey(msgspec.Struct, frozen=True):
    machine: Machine
    clock_mhz: float | None
    chipset_names: list[str]
    providers: list[str]
    plugins: list[str]  # the packages that ship a provider


@dataclass(frozen=True)
class Target:
    address: Address
    survey: Survey

    @property
    def soc(self) -> str | None:
        """Its chipset, if that is a Snapdragon that we know."""
        words = re.findall(r"[A-Z0-9]+", " ".join(self.survey.chipset_names).upper())
        known = {chipset.soc: chipset.soc for chipset in CHIPSETS} | _ALIASES
        return next((known[word] for word in words if word in known), None)

    @property
    def machine(self) -> dict[str, Any]:
        """Its kind, and nothing that names it."""
        chipset = self.soc or next(iter(self.survey.chipset_names), None)
        return msgspec.structs.asdict(self.survey.machine) | {"chipset": chipset, "remote": self.address.transport.kind}

    @property
    def backends(self) -> list[Backend]:
        return backends_among(self.survey.providers, self.survey.plugins)

    @property
    def note(self) -> str:
        machine = self.survey.machine
        parts = [self.machine["chipset"], machine.cpu, f"{machine.cores} cores" if machine.cores else None]
        return (
            f"Measured on another machine, over {self.address.transport.kind}: {', '.join(filter(None, parts))}, "
            f"{machine.system} {machine.architecture}, ONNX Runtime {machine.onnxruntime}."
        )

    def find_backend(self, name: str | None) -> Backend:
        return choose_backend(name, self.backends, "The target")

    def measure(self, request: Request, folder: Path, progress: Progress, timeout_s: float) -> Result:
        model = model_bundle(request.model if isinstance(request.model, bytes) else Path(request.model))
        used = dict(request.providers)
        plugins = {b.provider: b.plugin for b in self.backends if b.plugin and b.provider in used}  # not our libraries

        def files(shelf: str) -> Bundle:
            there = f"{shelf}/{model.key}/{next(iter(model.files))}"
            protocol.write_request(replace(request, model=there, plugins=plugins), folder)
            return Bundle({name: (folder / name).read_bytes() for name in (protocol.REQUEST, protocol.ARRAYS)})

        status = carry_out(self.address, Errand(WORKER, [model], files), folder, progress, timeout_s)
        return replace(checked(read_answer(folder, status), request), machine=self.machine)


def reach(
    url: object, progress: Progress = lambda stage, fraction: None, timeout_s: float = SURVEY_TIMEOUT_S
) -> Target:
    """It is asked afresh each time, because the same address may lead to another device or runtime by now."""
    address = parse_address(url)
    packages = msgspec.json.encode([backend.plugin for backend in BACKENDS if backend.plugin])
    errand = Errand(f"{WORKER}.survey", files=lambda shelf: Bundle({protocol.REQUEST: packages}))
    with tempfile.TemporaryDirectory(prefix="qprof-") as scratch:
        folder = Path(scratch)
        status = carry_out(address, errand, folder, progress, min(timeout_s, SURVEY_TIMEOUT_S))
        try:
            return Target(address, msgspec.json.decode((folder / protocol.RESULT).read_bytes(), type=Survey))
        except (OSError, msgspec.DecodeError) as error:
            subject = f"ONNX Runtime does not start on {address.transport.name}"
            raise crash(folder, status, subject, "Install numpy and onnxruntime there again.") from error


def describe_target(target: str) -> dict[str, Any]:
    """Ask another machine for its CPU, chipset, runtime version, providers and backends."""
    found = reach(target)
    return found.machine | {
        "clock_mhz": found.survey.clock_mhz,
        "providers": [backend.provider for backend in found.backends],
        "backends": [backend.name for backend in found.backends],
    }


def checked(result: Result, request: Request) -> Result:
    """A result may point at no file outside its folder, and must answer the request."""
    names = [name for name in (result.trace_file, *result.probe_traces) if name is not None]
    counts = {len(series) for series in (result.timed, result.traced) if series} or {0}
    if not all(map(is_plain_name, names)) or not result.providers or counts != {len(request.jobs)}:
        raise ProfileError("The target's result is not an answer to what was asked. Check that machine.")
    return result

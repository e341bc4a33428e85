"""Reach an Android device or a board through the system's adb."""

import os
import re
import subprocess
from collections.abc import Mapping
from dataclasses import dataclass
from typing import ClassVar, Self
from urllib.parse import quote

import pandas as pd

from qprof_jupyter.core.errors import ProfileError

LISTING_TIMEOUT_S = 30
_DEVICE = re.compile(
    r"(?P<serial>\S.*?)\s+(?P<state>device|offline|unauthorized|authorizing|connecting|no permissions|bootloader"
    r"|recovery|rescue|sideload|host|detached|unknown)(?P<details>[\s;].*)?"
)


@dataclass(frozen=True)
class Adb:
    serial: str | None  # without one, adb takes the only device

    kind: ClassVar[str] = "adb"
    default_cache: ClassVar[str] = "/data/local/tmp/qprof-jupyter"
    no_python: ClassVar[str] = (
        "Stock Android has none: run the model there with qnn-net-run --profiling_level detailed, and open its "
        "output with qp.load. If the device does have Python, add ?python=/path/to/python to the target."
    )
    remedies: ClassVar[Mapping[str, str]] = {
        "unauthorized|still authorizing": "Unlock the device, and allow USB debugging.",
        "device offline": "Plug it in again, or run `adb reconnect offline`.",
        "more than one": "Name one as adb://SERIAL. qp.devices() lists them.",
        "no devices|device '.*' not found": "Attach it. qp.devices() lists what adb sees.",
        "insufficient permissions": "Give your user access to the USB device.",
    }

    @classmethod
    def at(cls, address: str) -> Self:
        serial = address or os.environ.get("ANDROID_SERIAL")
        return cls(_not_an_option("serial", serial) if serial else None)

    @property
    def name(self) -> str:
        return self.serial or "the adb device"

    def command(self, script: str) -> list[str]:
        return [*_adb(), *(["-s", self.serial] if self.serial else []), "shell", "-T", script]


def devices() -> pd.DataFrame:
    """The devices that adb sees. Those whose `state` is `device` are ready: pass their `target` to `qp.profile`."""
    try:
        listing = subprocess.run(
            [*_adb(), "devices", "-l"],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=LISTING_TIMEOUT_S,
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        raise ProfileError(f"Cannot run adb ({error}). Put Android's platform tools on PATH.") from error
    if listing.returncode:
        raise ProfileError(f"adb could not list its devices: {listing.stderr.strip()}\nCheck its server.")
    rows = [_row(found) for line in listing.stdout.splitlines() if (found := _DEVICE.fullmatch(line))]
    return pd.DataFrame(rows, columns=["target", "serial", "state", "model", "product"])


def _row(found: re.Match[str]) -> dict[str, str]:
    details = dict(re.findall(r"\b(model|product):(\S+)", found["details"] or ""))
    return {
        "target": f"adb://{quote(found['serial'], ':')}",
        "serial": found["serial"],
        "state": found["state"],
    } | details


def _adb() -> list[str]:
    server = os.environ.get("ANDROID_HOSTNAME")
    return ["adb", "-H", _not_an_option("ANDROID_HOSTNAME", server)] if server else ["adb"]


def _not_an_option(what: str, value: str) -> str:
    if value.startswith("-") or not value.isprintable():
        raise ProfileError(f"{value!r} is not a valid {what}. Correct it.")
    return value

"""Read a target's URL."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from urllib.parse import unquote

from qprof_jupyter.capture.remote.adb import Adb
from qprof_jupyter.capture.remote.ssh import Ssh
from qprof_jupyter.capture.remote.transport import Transport
from qprof_jupyter.core.errors import ProfileError

_TRANSPORTS: dict[str, Callable[[str], Transport]] = {"ssh": Ssh.at, "adb": Adb.at}
_URL = re.compile(r"(?P<scheme>\w+)://(?P<place>[^?]*?)/?(?:\?(?P<query>.*))?")


@dataclass(frozen=True)
class Address:
    transport: Transport
    python: str
    cache: str


def parse_address(url: object) -> Address:
    parts = _URL.fullmatch(url.strip()) if isinstance(url, str) else None
    if not parts or parts["scheme"].lower() not in _TRANSPORTS:
        raise ProfileError("A target is a URL. Give ssh://[user@]host[:port] or adb://[SERIAL].")
    transport = _TRANSPORTS[parts["scheme"].lower()](unquote(parts["place"]))
    settings = {"python": "python3", "cache": transport.default_cache}
    for setting in filter(None, (parts["query"] or "").split("&")):
        key, _, value = map(unquote, setting.partition("="))
        if key not in settings or not value or value.startswith("-") or not value.isprintable():
            raise ProfileError(f"A target cannot have {setting!r}. It takes python=PATH and cache=FOLDER.")
        settings[key] = value
    return Address(transport, **settings)

"""What ssh and adb have in common: a program that runs one shell command elsewhere and relays its streams."""

import re
from collections.abc import Mapping
from typing import ClassVar, Protocol


class Transport(Protocol):
    kind: ClassVar[str]
    default_cache: ClassVar[str]
    no_python: ClassVar[str]  # the remedy
    remedies: ClassVar[Mapping[str, str]]  # by a pattern in the program's complaint

    @property
    def name(self) -> str:
        """For messages. It is never stored."""

    def command(self, script: str) -> list[str]:
        """Runs `script` in the target's shell with no terminal, and exits with its status."""


def remedy_for(transport: Transport, complaint: str) -> str | None:
    matching = (remedy for pattern, remedy in transport.remedies.items() if re.search(pattern, complaint))
    return next(matching, None)

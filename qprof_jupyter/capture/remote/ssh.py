"""Reach a machine through the system's ssh, so that the user's config, keys and host-key checks apply."""

import os
import re
import shlex
from collections.abc import Mapping
from dataclasses import dataclass
from typing import ClassVar, Self

from qprof_jupyter.core.errors import ProfileError

# No part can start with a dash or hold shell syntax: ssh pastes the names into a ProxyCommand.
_ADDRESS = re.compile(
    r"(?:(?P<user>\w[\w.@-]*)@)?(?:(?P<host>\w[\w.-]*)|\[(?P<ipv6>[0-9a-fA-F:.]+(?:%\w+)?)\])(?::(?P<port>[0-9]{1,5}))?"
)
_OPTIONS = ("BatchMode=yes", "ConnectTimeout=20", "ServerAliveInterval=10", "RemoteCommand=none")


@dataclass(frozen=True)
class Ssh:
    name: str
    user: str | None = None
    port: str | None = None

    kind: ClassVar[str] = "ssh"
    default_cache: ClassVar[str] = "~/.cache/qprof-jupyter/target"
    no_python: ClassVar[str] = "Install Python 3.10 or later there, or add ?python=/path/to/python to the target."
    remedies: ClassVar[Mapping[str, str]] = {
        "IDENTIFICATION HAS CHANGED": "Its host key has changed. Find out why before you update known_hosts.",
        "Host key verification failed": (
            "Its host key is not known. Connect once with ssh in a terminal, and check the fingerprint."
        ),
        r"Permission denied \(": "qprof cannot ask for a password or passphrase. Add your key with ssh-add.",
        "Could not resolve|Connection refused|No route|connect to host": "Check the address, and that it is on.",
    }

    @classmethod
    def at(cls, address: str) -> Self:
        if not (parts := _ADDRESS.fullmatch(address)):  # not quoted back, since it may hold a password
            raise ProfileError("An ssh target is ssh://[user@]host[:port], with no password or path. Correct it.")
        return cls(parts["host"] or parts["ipv6"], parts["user"], parts["port"])

    def command(self, script: str) -> list[str]:
        words = [*(shlex.split(os.environ.get("QPROF_SSH", "")) or ["ssh"]), "-T"]
        for option in _OPTIONS:
            words += ["-o", option]
        if self.user:
            words += ["-l", self.user]
        if self.port:
            words += ["-p", self.port]
        return [*words, "--", self.name, script]

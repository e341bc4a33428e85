"""A real OpenSSH server on 127.0.0.1 with throwaway keys, and a Python that has only numpy and onnxruntime.

with loopback(folder) as board:
    qp.profile(model, target=board.target())
"""

import contextlib
import getpass
import os
import shlex
import shutil
import subprocess
import sysconfig
import time
import venv
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from unittest import mock
from urllib.parse import quote

from tests.ports import free_port

SSHD = shutil.which("sshd") or shutil.which("/usr/sbin/sshd")
AVAILABLE = bool(SSHD and shutil.which("ssh") and shutil.which("ssh-keygen") and os.name == "posix")

# Host names are aliases for the one server: `stranger` has no known key, and `keyless` no key that it accepts.
CLIENT_CONFIG = """
Host stranger
    UserKnownHostsFile "{folder}/no_known_hosts"
Host * !keyless
    IdentityFile "{folder}/user_key"
Host *
    HostName 127.0.0.1
    Port {port}
    IdentityFile "{folder}/host_key"
    IdentitiesOnly yes
    IdentityAgent none
    UserKnownHostsFile "{folder}/known_hosts"
    GlobalKnownHostsFile /dev/null
"""
SERVER_CONFIG = """
ListenAddress 127.0.0.1:{port}
HostKey "{folder}/host_key"
AuthorizedKeysFile "{folder}/user_key.pub"
AllowUsers {user}
AuthenticationMethods publickey
PidFile none
StrictModes no
UsePAM no
PermitUserRC no
DisableForwarding yes
SetEnv "HOME={folder}"
"""


@dataclass(frozen=True)
class Board:
    folder: Path  # also its home
    port: int
    python: Path
    server_pid: int

    def target(self, host="board", python=None, cache=None):
        python, cache = python or self.python, cache or self.folder / "cache"
        return f"ssh://{host}?python={quote(str(python))}&cache={quote(str(cache))}"


def bare_python(folder, packages=("numpy", "onnxruntime")):
    """A new environment with links to these packages of the current one."""
    venv.create(folder, symlinks=True)
    site = Path(sysconfig.get_path("purelib", "venv", {"base": str(folder)}))
    for package in packages:
        source = Path(find_spec(package).origin).parent
        for part in (source, source.with_name(f"{package}.libs")):
            if part.exists():
                (site / part.name).symlink_to(part)
    return folder / "bin" / "python"


@contextlib.contextmanager
def loopback(folder):
    """While it runs, QPROF_SSH points every ssh target at it."""
    port = free_port()
    _configure(folder, port)
    python = bare_python(folder / "venv")
    if os.geteuid() == 0:  # root's sshd confines itself to this folder, which only its system service would make
        Path("/run/sshd").mkdir(mode=0o755, exist_ok=True)
    log = folder / "sshd.log"
    with subprocess.Popen([SSHD, "-D", "-f", folder / "sshd_config", "-E", log], stdin=subprocess.DEVNULL) as server:
        try:
            _wait_until_listening(server, log)
            with mock.patch.dict(os.environ, QPROF_SSH=shlex.join(["ssh", "-F", str(folder / "ssh_config")])):
                yield Board(folder, port, python, server.pid)
        finally:
            server.terminate()


def _configure(folder, port):
    for key in ("host_key", "user_key"):
        subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", folder / key], check=True)
    (folder / "known_hosts").write_text(f"[127.0.0.1]:{port} {(folder / 'host_key.pub').read_text()}")
    (folder / "ssh_config").write_text(CLIENT_CONFIG.format(folder=folder, port=port))
    (folder / "sshd_config").write_text(SERVER_CONFIG.format(folder=folder, port=port, user=getpass.getuser()))


def _wait_until_listening(server, log):
    deadline = time.monotonic() + 20
    while "Server listening" not in (said := log.read_text() if log.exists() else ""):
        if server.poll() is not None or time.monotonic() > deadline:
            raise RuntimeError(f"sshd did not start: {said}")
        time.sleep(0.02)

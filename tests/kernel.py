"""Drive a real IPython kernel, and collect what a notebook would show."""

import ast
import contextlib
import os
import re
from dataclasses import dataclass, field

from jupyter_client.manager import start_new_kernel

TIMEOUT_S = 120


@dataclass
class Outcome:
    status: str = ""
    number: int = 0
    error: str | None = None
    traceback: str = ""
    value: str | None = None
    stdout: str = ""
    stderr: str = ""
    pager: str = ""
    displays: dict = field(default_factory=dict)  # each output as it ends up
    drawn: list = field(default_factory=list)  # every state that an output went through

    @property
    def visible(self):
        return [bundle["text/plain"] for bundle in self.displays.values() if bundle]

    def take(self, kind, content):
        if kind == "stream":
            setattr(self, content["name"], getattr(self, content["name"]) + content["text"])
        elif kind == "execute_result":
            self.value = content["data"]["text/plain"]
        elif kind == "error":
            self.traceback = _plain("\n".join(content["traceback"]))
        elif kind in ("display_data", "update_display_data"):
            self.displays[content.get("transient", {}).get("display_id", len(self.displays))] = content["data"]
            self.drawn.append(content["data"])


class Kernel:
    def __init__(self, folder):
        self.cwd, self.tmp = folder / "cwd", folder / "tmp"
        self.cwd.mkdir()
        self.tmp.mkdir()
        environment = os.environ | dict.fromkeys(("TMPDIR", "TEMP", "TMP"), str(self.tmp))
        environment["IPYTHONDIR"] = str(folder / "ipython")
        self._manager, self._client = start_new_kernel(cwd=str(self.cwd), env=environment)

    def run(self, code, interrupt_on=None):
        """Run a cell, and interrupt it once if `interrupt_on` appears in its output."""
        outcome = Outcome()

        def receive(message):
            nonlocal interrupt_on
            outcome.take(message["msg_type"], message["content"])
            if interrupt_on and interrupt_on in outcome.stdout + str(outcome.drawn):
                interrupt_on = None
                self._manager.interrupt_kernel()

        reply = self._client.execute_interactive(code, output_hook=receive, stop_on_error=False, timeout=TIMEOUT_S)
        content = reply["content"]
        outcome.status, outcome.number = content["status"], content["execution_count"]
        outcome.error = content.get("ename")
        outcome.pager = _plain("".join(page["data"]["text/plain"] for page in content.get("payload", [])))
        return outcome

    def ok(self, code):
        outcome = self.run(code)
        assert outcome.status == "ok", outcome.traceback + outcome.stderr
        return outcome

    def value(self, expression):
        return ast.literal_eval(self.ok(f"print(repr({expression}))").stdout)

    def close(self):
        self._client.stop_channels()
        self._manager.shutdown_kernel(now=True)


def running_kernel(folder):
    return contextlib.closing(Kernel(folder))


def _plain(text):
    return re.sub(r"\x1b\[[\d;]*m", "", text)

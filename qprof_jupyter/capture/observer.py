"""Watch the sessions that run while a profiler is on, without keeping any of them alive."""

import threading
import weakref
from collections.abc import Mapping
from dataclasses import dataclass, field
from time import perf_counter_ns
from typing import Any

from qprof_jupyter.capture import hooks, runtime
from qprof_jupyter.capture.call_log import CallLog
from qprof_jupyter.capture.recipe import Recipe, Witnessed
from qprof_jupyter.core.model_names import UNNAMED, name_of_model
from qprof_jupyter.core.origin import FileVersion

MAX_KEPT_BYTES = 512 * 2**20  # of model files, which the cell may overwrite or delete before we replay them
ASYNC_WAIT_S = 10

# Outlives any one observer, so that a session made in one profiled cell is known in the next.
_witnessed: "weakref.WeakKeyDictionary[Any, Witnessed]" = weakref.WeakKeyDictionary()


@dataclass(eq=False)
class Creation:
    name: str
    load_ns: int
    initialize_ns: int | None = None


@dataclass(eq=False)
class Watched:
    """The sessions known to be one model with one set of settings."""

    recipe: Recipe | None  # None where the session cannot be described
    log: CallLog = field(default_factory=CallLog)
    creations: list[Creation] = field(default_factory=list)


class Observer:
    def __init__(self) -> None:
        self._lock = threading.RLock()
        self._started_ns: int | None = None
        self.clear()

    @property
    def running(self) -> bool:
        return self._started_ns is not None

    @property
    def elapsed_ns(self) -> int:
        return self._stopped_total_ns + (0 if self._started_ns is None else perf_counter_ns() - self._started_ns)

    def start(self) -> None:
        if not self.running:
            self._started_ns = perf_counter_ns()
            hooks.listen(self)

    def stop(self) -> None:
        if self.running:
            hooks.stop_listening(self)
            try:
                hooks.wait_for_async_calls(ASYNC_WAIT_S)
            finally:
                self._stopped_total_ns, self._started_ns = self.elapsed_ns, None

    def clear(self) -> None:
        self.watched: list[Watched] = []
        self.unused: list[Creation] = []  # of sessions that have not run
        self.kept_files: dict[FileVersion, bytes] = {}
        self.failures: set[str] = set()
        self._logs: weakref.WeakKeyDictionary[Any, CallLog] = weakref.WeakKeyDictionary()
        self._creations: weakref.WeakKeyDictionary[Any, Creation] = weakref.WeakKeyDictionary()
        self._stopped_total_ns = 0
        self._started_ns = perf_counter_ns() if self.running else None

    def loaded(self, session: Any, model: str | bytes, time_ns: int) -> None:
        file = FileVersion.of(model) if isinstance(model, str) else None
        _witnessed[session] = Witnessed(file)
        self._creations[session] = Creation(name_of_model(model) if isinstance(model, str) else UNNAMED, time_ns)
        if file and file not in self.kept_files and file.size + self._kept_bytes() <= MAX_KEPT_BYTES:
            self.kept_files[file] = file.path.read_bytes()

    def initialized(self, session: Any, disabled_optimizers: set[str], time_ns: int) -> None:
        if creation := self._creations.get(session):
            _witnessed[session].disabled_optimizers = frozenset(disabled_optimizers)
            creation.initialize_ns = time_ns
            self.unused.append(creation)

    def begin(self, session: Any, feed: Mapping[str, Any], outputs: list[str] | None, run_options: Any) -> hooks.Call:
        log = self._logs.get(session) or self._watch(session)
        return log.begin(feed, outputs, run_options)

    def failed(self, error: Exception) -> None:
        if len(self.failures) < 5:
            self.failures.add(f"{type(error).__name__}: {error}")

    def _watch(self, session: Any) -> CallLog:
        with self._lock, hooks.unobserved():
            if session not in self._logs:
                watched = self._find(self._describe(session))
                if (creation := self._creations.get(session)) in self.unused:
                    self.unused.remove(creation)
                    watched.creations.append(creation)
                self._logs[session] = watched.log
            return self._logs[session]

    def _describe(self, session: Any) -> Recipe | None:
        owner = runtime.calling_session(session)
        try:
            return Recipe.of(owner, _witnessed.get(session)) if owner else None
        except Exception as error:  # its calls can still be timed
            self.failed(error)
            return None

    def _find(self, recipe: Recipe | None) -> Watched:
        """A session that we did not see made may hold an older model than its file, so it is logged apart."""
        if recipe and recipe.witnessed:
            for watched in self.watched:
                if watched.recipe and watched.recipe.witnessed and watched.recipe == recipe:
                    return watched
        self.watched.append(Watched(recipe))
        return self.watched[-1]

    def _kept_bytes(self) -> int:
        return sum(map(len, self.kept_files.values()))

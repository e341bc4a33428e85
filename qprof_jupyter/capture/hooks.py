"""Tell listeners about every session and call in the process, and change nothing about them.

The native classes are patched while anyone listens, and restored when the last listener leaves.
"""

import contextlib
import threading
import weakref
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextvars import ContextVar
from time import perf_counter_ns
from typing import Any, Protocol

from qprof_jupyter.capture.runtime import NativeBinding, NativeSession, bound_inputs, is_host_memory
from qprof_jupyter.capture.values import Pointer

Outputs = Callable[[], Sequence[Any]]  # a function, because fetching may copy and few calls need it


class Call(Protocol):
    def finish(self, start_ns: int, end_ns: int, outputs: Outputs, queued: bool = False) -> None: ...


class Listener(Protocol):
    def loaded(self, session: Any, model: str | bytes, time_ns: int) -> None: ...
    def initialized(self, session: Any, disabled_optimizers: set[str], time_ns: int) -> None: ...
    def begin(self, session: Any, feed: Mapping[str, Any], outputs: list[str] | None, run_options: Any) -> Call: ...
    def failed(self, error: Exception) -> None: ...


_hidden = ContextVar("hidden", default=False)
_lock = threading.Lock()
_listeners: tuple[Listener, ...] = ()
_originals: dict[str, Any] = {}
_bound: "weakref.WeakKeyDictionary[Any, dict[str, Any]]" = weakref.WeakKeyDictionary()
_unanswered: set[threading.Event] = set()


def listen(listener: Listener) -> None:
    global _listeners
    with _lock:
        if not _listeners:
            for owner, name, hook in _HOOKS:
                _originals[name] = vars(owner)[name]
                setattr(owner, name, hook)
        _listeners = (*_listeners, listener)


def stop_listening(listener: Listener) -> None:
    global _listeners
    with _lock:
        _listeners = tuple(other for other in _listeners if other is not listener)
        if not _listeners:
            for owner, name, _ in _HOOKS:
                setattr(owner, name, _originals[name])
            _bound.clear()


def wait_for_async_calls(timeout_s: float) -> None:
    deadline = perf_counter_ns() / 1e9 + timeout_s
    while _unanswered:
        with contextlib.suppress(KeyError):
            _unanswered.pop().wait(max(0, deadline - perf_counter_ns() / 1e9))


@contextlib.contextmanager
def unobserved() -> Iterator[None]:
    """Hide our own sessions from any profiler that is running."""
    token = _hidden.set(True)
    try:
        yield
    finally:
        _hidden.reset(token)


def _tell(message: Callable[[Listener], Any]) -> list[tuple[Listener, Any]]:
    """A failure of ours must never reach the user's code."""
    answers = []
    for listener in () if _hidden.get() else _listeners:
        try:
            answers.append((listener, message(listener)))
        except Exception as error:
            listener.failed(error)
    return answers


def _finish(calls: list[tuple[Listener, Call]], start: int, end: int, outputs: Outputs, queued: bool = False) -> None:
    for listener, call in calls:
        try:
            call.finish(start, end, outputs, queued)
        except Exception as error:
            listener.failed(error)


def _timed(name: str, *arguments: Any) -> tuple[Any, int, int]:
    __tracebackhide__ = True
    original = _originals[name]
    start = perf_counter_ns()
    result = original(*arguments)
    return result, start, perf_counter_ns()


def _load(session: Any, options: Any, model: str | bytes, *rest: Any) -> None:
    __tracebackhide__ = True
    _, start, end = _timed("__init__", session, options, model, *rest)
    _tell(lambda listener: listener.loaded(session, model, end - start))


def _initialize(session: Any, providers: Any, provider_options: Any, disabled: set[str]) -> None:
    __tracebackhide__ = True
    _, start, end = _timed("initialize_session", session, providers, provider_options, disabled)
    _tell(lambda listener: listener.initialized(session, disabled, end - start))


def _run(session: Any, names: list[str], feed: Mapping[str, Any], options: Any) -> Any:
    __tracebackhide__ = True
    calls = _tell(lambda listener: listener.begin(session, feed, names, options))
    outputs, start, end = _timed("run", session, names, feed, options)
    _finish(calls, start, end, lambda: outputs)
    return outputs


def _run_with_values(session: Any, feed: Mapping[str, Any], names: list[str], options: Any) -> Any:
    __tracebackhide__ = True
    calls = _tell(lambda listener: listener.begin(session, feed, names, options))
    outputs, start, end = _timed("run_with_ort_values", session, feed, names, options)
    _finish(calls, start, end, lambda: list(outputs))
    return outputs


def _run_with_vectors(
    session: Any, options: Any, feed_names: list[str], feeds: Any, names: list[str], fetches: Any, devices: Any
) -> None:
    __tracebackhide__ = True
    calls = _tell(lambda listener: listener.begin(session, dict(zip(feed_names, feeds, strict=True)), names, options))
    _, start, end = _timed("run_with_ortvaluevector", session, options, feed_names, feeds, names, fetches, devices)
    _finish(calls, start, end, lambda: list(fetches))


def _run_with_binding(session: Any, binding: Any, options: Any = None) -> None:
    __tracebackhide__ = True
    feed = bound_inputs(binding) | _bound.get(binding, {})
    calls = _tell(lambda listener: listener.begin(session, feed, None, options))
    _, start, end = _timed("run_with_iobinding", session, binding, options)
    _finish(calls, start, end, binding.copy_outputs_to_cpu)


def _run_async(session: Any, names: list[str], feed: Mapping[str, Any], callback: Any, data: Any, options: Any) -> Any:
    __tracebackhide__ = True
    calls = _tell(lambda listener: listener.begin(session, feed, names, options))
    answered = threading.Event()

    def answer(outputs: Sequence[Any], user_data: Any, error: str) -> None:
        if not error:
            _finish(calls, start, perf_counter_ns(), lambda: outputs, queued=True)
        _unanswered.discard(answered)
        answered.set()
        callback(outputs, user_data, error)

    _unanswered.add(answered)
    start = perf_counter_ns()
    try:
        return _originals["run_async"](session, names, feed, answer, data, options)
    except BaseException:
        _unanswered.discard(answered)
        raise


def _bind_input(binding: Any, name: str, *arguments: Any) -> None:
    __tracebackhide__ = True
    _originals["bind_input"](binding, name, *arguments)
    value = arguments[0]
    if len(arguments) > 1:
        device, element_type, shape, address = arguments
        value = Pointer(element_type, tuple(shape), address, is_host_memory(device))
    _bound.setdefault(binding, {})[name] = value


def _bind_value(binding: Any, name: str, value: Any) -> None:
    __tracebackhide__ = True
    _originals["bind_ortvalue_input"](binding, name, value)
    _bound.setdefault(binding, {})[name] = value


def _clear_inputs(binding: Any) -> None:
    _originals["clear_binding_inputs"](binding)
    _bound.pop(binding, None)


_HOOKS: list[tuple[Any, str, Callable[..., Any]]] = [
    (NativeSession, "__init__", _load),
    (NativeSession, "initialize_session", _initialize),
    (NativeSession, "run", _run),
    (NativeSession, "run_with_ort_values", _run_with_values),
    (NativeSession, "run_with_ortvaluevector", _run_with_vectors),
    (NativeSession, "run_with_iobinding", _run_with_binding),
    (NativeSession, "run_async", _run_async),
    (NativeBinding, "bind_input", _bind_input),
    (NativeBinding, "bind_ortvalue_input", _bind_value),
    (NativeBinding, "clear_binding_inputs", _clear_inputs),
]

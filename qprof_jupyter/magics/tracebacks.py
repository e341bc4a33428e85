"""Show a cell's failure as it would look without the magic."""

import contextlib
from collections.abc import Iterator
from functools import partial
from types import TracebackType

from IPython.core.interactiveshell import InteractiveShell


@contextlib.contextmanager
def users_traceback(shell: InteractiveShell) -> Iterator[None]:
    try:
        yield
    except (Exception, KeyboardInterrupt) as error:
        _trim_causes(error)
        frames = _users_frames(error.__traceback__)
        if frames and not hasattr(error, "_render_traceback_"):
            _print_as(error, shell.InteractiveTB.structured_traceback(type(error), error, frames, tb_offset=0))
        raise


def without_traceback(shell: InteractiveShell, error: BaseException) -> BaseException:
    _print_as(error, shell.InteractiveTB.get_exception_only(type(error), error))
    return error


def _print_as(error: BaseException, lines: list[str]) -> None:
    """IPython lets an exception print itself. A partial keeps the exception picklable, as a lambda would not."""
    vars(error)["_render_traceback_"] = partial(list, lines)


def _trim_causes(error: BaseException) -> None:
    seen = {id(error)}
    while (cause := error.__cause__ or error.__context__) and id(cause) not in seen:
        seen.add(id(cause))
        cause.__traceback__ = _users_frames(cause.__traceback__)
        error = cause


def _users_frames(frames: TracebackType | None) -> TracebackType | None:
    entries = []
    while frames:
        entries.append(frames)
        frames = frames.tb_next
    kept = None
    for entry in reversed(entries):
        if not str(entry.tb_frame.f_globals.get("__name__")).startswith("qprof_jupyter."):
            kept = TracebackType(kept, entry.tb_frame, entry.tb_lasti, entry.tb_lineno)
    return kept

"""The end of a program. The interpreter is never finalised, so this does what scripts rely on finalisation for."""

import atexit
import contextlib
import gc
import io
import itertools
import os
import sys
from collections.abc import Callable
from types import AsyncGeneratorType, CellType, CoroutineType, FunctionType, GeneratorType, MethodType, ModuleType
from typing import Any, NoReturn

from . import causes, databases

_OUR_FOLDER = os.path.dirname(__file__) + "/"
_PLAIN_FILES = (io.TextIOWrapper, io.BufferedWriter, io.BufferedRandom)
_NOT_FINALISED = {
    *_PLAIN_FILES,
    *(io.FileIO, io.BufferedReader, io.BytesIO, io.StringIO),
    *(GeneratorType, CoroutineType, AsyncGeneratorType),
}

_WITHOUT_FINALISER = {dict, list, set, tuple, type, CellType, FunctionType, MethodType, ModuleType}

# What to do after the program's last statement and before its `atexit` functions.
before_exit: list[Callable[[], None]] = []


class ImmediateExit(BaseException):
    """Carries the status of `os._exit`, which WASI's own exit would reduce to 0 or 1."""


def exit_now(status: int) -> NoReturn:
    raise ImmediateExit(status)


def run_to_exit(program: Callable[[], None]) -> int:
    """Runs `program` and returns the exit status."""
    try:
        status = status_of(program)
        for step in before_exit:
            status = status_of(step) or status
        atexit._run_exitfuncs()
        status = status_of(_finalise) or status
    except ImmediateExit as stop:
        status = stop.args[0]
    if report := causes.report(has_failed=status != 0):
        os.write(2, report.encode(errors="replace"))
    return status & 0xFF


def status_of(step: Callable[[], None]) -> int:
    try:
        step()
    except SystemExit as stop:
        if stop.code is None or isinstance(stop.code, int):
            return stop.code or 0
        with contextlib.suppress(Exception):
            print(stop.code, file=sys.stderr)
        return 1
    except ImmediateExit:
        raise
    except BaseException as error:  # noqa: BLE001
        _report(error)
        return 130 if isinstance(error, KeyboardInterrupt) else 1
    return 0


def _report(error: BaseException) -> None:
    hide_our_frames(error, set())
    with contextlib.suppress(Exception):
        sys.stdout.flush()
    try:
        sys.excepthook(type(error), error, error.__traceback__)
    except SystemExit as stop:
        _finalise()
        exit_now(stop.code if isinstance(stop.code, int) else int(stop.code is not None))
    except BaseException:  # noqa: BLE001
        sys.__excepthook__(type(error), error, error.__traceback__)


def hide_our_frames(error: BaseException | None, seen: set[int]) -> None:
    """Unlinks this package's frames from the tracebacks of `error` and of the errors behind it."""
    while error is not None and id(error) not in seen:
        seen.add(id(error))
        kept = []
        entry = error.__traceback__
        while entry:
            if not entry.tb_frame.f_code.co_filename.startswith(_OUR_FOLDER):
                kept.append(entry)
            entry = entry.tb_next
        error.__traceback__ = None
        for entry in reversed(kept):
            entry.tb_next = None
            entry.tb_next, error.__traceback__ = error.__traceback__, entry
        if isinstance(error, BaseExceptionGroup):
            for member in error.exceptions:
                hide_our_frames(member, seen)
        error = error.__cause__ or error.__context__


def _finalise() -> None:
    """Flushes files, and calls `__del__`, by which an unclosed zip or gzip file gets its ending."""
    # The snapshot's objects are frozen, so these are only the program's own.
    objects = gc.get_objects()
    kinds = {kind for kind in set(map(type, objects)) - _WITHOUT_FINALISER if hasattr(kind, "__del__")}
    mortal = list(itertools.compress(objects, map(kinds.__contains__, map(type, objects))))
    files = [item for item in mortal if isinstance(item, _PLAIN_FILES)]
    # A wrapper that a script put around stdout may be a class of its own.
    streams = [stream for stream in (sys.stdout, sys.stderr) if hasattr(stream, "flush")]
    _flush([*streams, *files])
    for item in mortal:
        if type(item) not in _NOT_FINALISED and not databases.is_connection(item):
            with contextlib.suppress(Exception):
                item.__del__()
    if any(map(databases.is_connection, mortal)):
        databases.close_all(objects)
    _flush([*streams, *files])


def _flush(files: list[Any]) -> None:
    for file in files:
        try:
            file.flush()
        except OSError as error:
            with contextlib.suppress(OSError):
                os.write(2, f"Exception ignored while flushing {file!r}: {error}\n".encode(errors="replace"))
        except ValueError:  # It is closed or detached.
            continue

"""Threads, one after another. WASI has no way to switch between them.

A started thread waits until something waits for it: `join`, a queue, an event, or the end of the program. It then runs
to its end. That suits workers that are started first and fed afterwards, as well as those that need no feeding.
"""

import collections
import contextvars
import sys
import threading
import time
from typing import Any

from . import host, shutdown
from .patching import replace

DEADLOCK = "this would wait forever: in the sandbox, threads run one after another"

_started: collections.deque[threading.Thread] = collections.deque()
_finished_marker = "_has_finished"
_running: dict[int, threading.Thread] = vars(threading)["_active"]


class _Abandoned(BaseException):
    """Unwinds a daemon thread that waits for something, so that the thread that it interrupted can go on."""


def has_waiting() -> bool:
    return bool(_started)


def run_due(*, may_block: bool) -> bool:
    """Runs a timer whose time has come, or else, if it `may_block`, the next other thread. False if none ran."""
    for thread in _started:
        if isinstance(thread, threading.Timer) and _due_at(thread) <= time.monotonic():
            _started.remove(thread)
            thread.interval = 0
            _run(thread)
            return True
    thread_to_run = next((thread for thread in _started if not isinstance(thread, threading.Timer)), None)
    if thread_to_run and may_block:
        thread_to_run.join()
    return bool(thread_to_run and may_block)


def _due_at(timer: threading.Timer) -> float:
    return 0 if timer.finished.is_set() else float(vars(timer)["_started_at"] + timer.interval)


def warn_of_time_out(what: str) -> None:
    print(f"wasm-skill: {what} runs to its end in the sandbox, whatever its time-out; use subprocess", file=sys.stderr)


def run_next() -> bool:
    """Runs the thread that has waited longest. False if there is none."""
    if not _started:
        return False
    _run(_started.popleft())
    return True


def _run(thread: threading.Thread) -> None:
    interrupted = threading.current_thread()
    host.widen_pipes()
    _running[threading.get_ident()] = thread
    try:
        contextvars.Context().run(thread.run)
    except SystemExit, _Abandoned:
        pass
    except Exception as error:  # noqa: BLE001
        shutdown.hide_our_frames(error, set())
        threading.excepthook(threading.ExceptHookArgs((*sys.exc_info(), thread)))
    finally:
        _running[threading.get_ident()] = interrupted
        setattr(thread, _finished_marker, True)


def _start(thread: threading.Thread) -> None:
    if thread.ident is not None:
        raise RuntimeError("threads can only be started once")
    replace(thread, _ident=id(thread), _started_at=time.monotonic())
    vars(thread)["_started"].set()
    _started.append(thread)


def _join(thread: threading.Thread, timeout: float | None = None) -> None:
    if thread.ident is None:
        raise RuntimeError("cannot join thread before it is started")
    if thread in _started:
        _started.remove(thread)
        _run(thread)


def _is_alive(thread: threading.Thread) -> bool:
    # A loop that polls a thread is waiting for it too.
    if not thread.daemon and thread in _started:
        thread.join()
    return thread.ident is not None and not hasattr(thread, _finished_marker)


def _wait(condition: Any, timeout: float | None = None) -> bool:
    """`Condition.wait`, on which events, queues, semaphores and futures are built."""
    if not condition._is_owned():
        raise RuntimeError("cannot wait on un-acquired lock")
    waiter = threading.Lock()
    waiter.acquire()
    condition._waiters.append(waiter)
    state = condition._release_save()
    try:
        if threading.current_thread().daemon and timeout != 0:
            raise _Abandoned
        while waiter.locked() and timeout != 0 and run_next():
            pass
        if waiter.locked():
            if timeout is None:
                raise RuntimeError(DEADLOCK)
            time.sleep(max(timeout, 0))
        return not waiter.locked()
    finally:
        condition._acquire_restore(state)
        if waiter in condition._waiters:
            condition._waiters.remove(waiter)


def _finish_all() -> None:
    while waiting := [thread for thread in _started if not thread.daemon]:
        for thread in waiting:
            thread.join()


def install() -> None:
    replace(threading.Thread, start=_start, join=_join, is_alive=_is_alive)
    replace(threading.Condition, wait=_wait)
    shutdown.before_exit.append(_finish_all)

"""Functions of `os` and `signal` that WASI lacks, and that scripts call in passing."""

import errno
import os
import signal
import time
from typing import NoReturn

from . import shutdown
from .patching import replace

# Any ordinary user will do. Some scripts refuse to run as root.
USER_ID = 1000

_process_id = 1


def _kill(pid: int, number: int) -> None:
    if pid != os.getpid():
        raise ProcessLookupError(errno.ESRCH, os.strerror(errno.ESRCH))
    if number == 0:
        return
    if signal.getsignal(number) == signal.SIG_DFL:
        shutdown.exit_now(128 + number)
    signal.raise_signal(number)


def _no_terminal(fd: int = 1) -> NoReturn:
    raise OSError(errno.ENOTTY, os.strerror(errno.ENOTTY))


def pick_process_id() -> None:
    """WASI gives every process the same one, and scripts that run at once name their files after it."""
    global _process_id
    _process_id = 100_000 + int.from_bytes(os.urandom(4)) % 4_000_000


def install() -> None:
    replace(os, **dict.fromkeys(("getuid", "geteuid", "getgid", "getegid"), lambda: USER_ID))
    replace(os, getpid=lambda: _process_id, getppid=lambda: 1, getlogin=lambda: os.environ.get("USER", "user"))
    # The C library counts from the moment at which the interpreter was built.
    replace(time, process_time=time.monotonic, process_time_ns=time.monotonic_ns)
    replace(os, get_terminal_size=_no_terminal)
    replace(os, kill=_kill, _exit=shutdown.exit_now)
    # No signal ever arrives. Scripts use this one for time limits, and the host has its own.
    replace(signal, alarm=lambda seconds: 0)

"""Pipes, copies of descriptors and waiting for them, which WASI's C library lacks.

The host has numbers of its own. Opening `/dev/fd/N` turns one into the C library's, and `host.share` does the reverse.
0, 1 and 2 are the same on both sides.
"""

import builtins
import contextlib
import errno
import io
import os
import posix
import select
import selectors
import stat
import time
from collections.abc import Iterable, Iterator
from typing import Any

from . import host, waiting
from .patching import do_nothing, replace

_STANDARD = range(3)
_open = builtins.open

# The C library's number for an inherited descriptor whose own number it uses for something else.
_moved: dict[int, int] = {}
# What `os.open` cannot tell afterwards.
_non_blocking: set[tuple[int, int]] = set()
# Files whose position others may have moved.
_shared_files: set[int] = set()


def _own(fd: int) -> int:
    return _moved.get(fd, fd)


def _adopt(number: int, flags: int = os.O_RDWR) -> int:
    """Takes over one of the host's descriptors."""
    try:
        return posix.open(f"/dev/fd/{number}", flags)
    finally:
        host.close(number)


@contextlib.contextmanager
def on_host(fd: int) -> Iterator[int]:
    """The host's number for a descriptor, for a while."""
    if fd in _STANDARD:
        yield fd
        return
    fd, position = _own(fd), None
    if stat.S_ISREG(posix.fstat(fd).st_mode):
        # Seeking also makes the C library tell the host where its next write is meant to go.
        position = posix.lseek(fd, posix.lseek(fd, 0, os.SEEK_CUR), os.SEEK_SET)
        _shared_files.add(fd)
    number = host.share(fd, position)
    try:
        yield number
    finally:
        host.close(number)


def catch_up() -> None:
    """Moves on in each file that a child or a copy has read or written."""
    for fd in list(_shared_files):
        try:
            here = posix.lseek(fd, 0, os.SEEK_CUR)
            position = host.shared_position(fd, here)
        except OSError:
            position = None
        if position is None:
            _shared_files.discard(fd)
        else:
            posix.lseek(fd, position, os.SEEK_SET)


def _pipe(flags: int = 0) -> tuple[int, int]:
    reader, writer = host.pipe()
    ends = _adopt(reader, os.O_RDONLY), _adopt(writer, os.O_WRONLY)
    for end in ends:
        _set_blocking(end, not flags & os.O_NONBLOCK)
    return ends


def _dup(fd: int) -> int:
    with on_host(fd) as number:
        if fd in _STANDARD and fd not in host.open_descriptors():
            raise OSError(errno.EBADF, os.strerror(errno.EBADF))
        copy = posix.open(f"/dev/fd/{number}", os.O_RDWR)
    if _own(fd) in _shared_files and stat.S_ISREG(posix.fstat(copy).st_mode):
        _shared_files.add(copy)
        posix.lseek(copy, posix.lseek(_own(fd), 0, os.SEEK_CUR), os.SEEK_SET)
    return copy


def _place(number: int, wanted: int) -> None:
    """Opens the host's `number` as `wanted`. The C library picks numbers itself, so this opens until it picks that."""
    opened = [posix.open(f"/dev/fd/{number}", os.O_RDWR)]
    while wanted not in opened and opened[-1] < wanted + 64 and not _is_open(wanted):
        opened.append(posix.open(f"/dev/fd/{number}", os.O_RDWR))
    kept = opened.pop()
    if kept != wanted:
        _moved[wanted] = kept
        replace(builtins, open=_open_moved)
        replace(io, open=_open_moved)
    for other in opened:
        posix.close(other)


def _is_open(fd: int) -> bool:
    try:
        posix.fstat(fd)
    except OSError:
        return False
    return True


def _open_moved(file: Any, *args: Any, **options: Any) -> Any:
    return _open(_own(file) if isinstance(file, int) else file, *args, **options)


def _dup2(fd: int, fd2: int, inheritable: bool = True) -> int:
    with on_host(fd) as number:
        if fd2 in _STANDARD:
            host.duplicate(number, fd2)
        elif fd2 != fd:
            if _is_open(_own(fd2)) and not stat.S_ISDIR(posix.fstat(_own(fd2)).st_mode):
                _close(fd2)
            _place(number, fd2)
    return fd2


def _close(fd: int) -> None:
    # The C library keeps its own 0, 1 and 2, for `dup2` to give them a new meaning.
    if fd in _STANDARD:
        host.close(fd)
    else:
        posix.close(_moved.pop(fd, fd))


def _identity(fd: int) -> tuple[int, int]:
    return fd, posix.fstat(_own(fd)).st_ino


def _set_blocking(fd: int, blocking: bool) -> None:
    (_non_blocking.discard if blocking else _non_blocking.add)(_identity(fd))


def _get_blocking(fd: int) -> bool:
    return not _non_blocking or _identity(fd) not in _non_blocking


def _read(fd: int, length: int) -> bytes:
    if length and not _get_blocking(fd) and not ready([fd], [], 0)[0]:
        raise BlockingIOError(errno.EAGAIN, os.strerror(errno.EAGAIN))
    if length and waiting.has_other_work():
        ready([fd], [], None)
    return posix.read(_own(fd), length)


def _write(fd: int, data: Any) -> int:
    if _get_blocking(fd):
        if fd not in _STANDARD or not _shared_files:
            return posix.write(_own(fd), data)
        # The first tells the host of any seek since the last.
        catch_up()
        count = posix.write(fd, data)
        catch_up()
        return count
    with on_host(fd) as number:
        count = host.write(number, bytes(memoryview(data)[: 1 << 16]))
    if not count and len(data):
        raise BlockingIOError(errno.EAGAIN, os.strerror(errno.EAGAIN))
    return count


def ready(
    readers: Iterable[int],
    writers: Iterable[int],
    timeout: float | None,
    children: Iterable[int] = (),
    *,
    or_response: bool = False,
) -> tuple[list[int], list[int], list[int]]:
    """Those that can be read, those that can be written and the children that have ended, once there are any."""
    groups = list(readers), list(writers), list(children)
    with contextlib.ExitStack() as stack:
        events = [(kind, stack.enter_context(on_host(fd))) for kind in (0, 1) for fd in groups[kind]]
        events += [(2, child) for child in groups[2]]
        happened = waiting.wait(events, timeout, or_response=or_response)
    flat = [(kind, item) for kind, group in enumerate(groups) for item in group]
    readable, writable, ended = ([flat[at][1] for at in happened if flat[at][0] == kind] for kind in range(3))
    return readable, writable, ended


def _number(file: Any) -> int:
    return file if isinstance(file, int) else int(file.fileno())


def _select(readers: Any, writers: Any, urgent: Any, timeout: float | None = None) -> tuple[list[Any], ...]:
    readers, writers = list(readers), list(writers)
    deadline = None if timeout is None else time.monotonic() + timeout
    while True:
        left = None if deadline is None else max(deadline - time.monotonic(), 0)
        readable, writable, _ = ready(map(_number, readers), map(_number, writers), left)
        if readable or writable or left == 0:
            return [r for r in readers if _number(r) in readable], [w for w in writers if _number(w) in writable], []


class _Poll:
    """What `select.poll` gives."""

    def __init__(self) -> None:
        self._masks: dict[int, int] = {}

    def register(self, fd: Any, eventmask: int = select.POLLIN | select.POLLOUT) -> None:
        self._masks[_number(fd)] = eventmask

    modify = register

    def unregister(self, fd: Any) -> None:
        del self._masks[_number(fd)]

    def poll(self, timeout: float | None = None) -> list[tuple[int, int]]:
        bits = select.POLLIN, select.POLLOUT
        readers, writers = ([fd for fd, mask in self._masks.items() if mask & bit] for bit in bits)
        readable, writable, _ = _select(
            readers, writers, [], None if timeout is None or timeout < 0 else timeout / 1000
        )
        return [(fd, bits[0] * (fd in readable) | bits[1] * (fd in writable)) for fd in {*readable, *writable}]


def inherit() -> None:
    """Takes the descriptors above 2 that the parent has passed on."""
    for number in host.open_descriptors():
        if number not in _STANDARD and number < 256:
            _place(number, number)
    if _moved:
        fstat, lseek = os.fstat, os.lseek
        replace(os, fstat=lambda fd: fstat(_own(fd)), lseek=lambda fd, *place: lseek(_own(fd), *place))


def install() -> None:
    replace(os, pipe=lambda: _pipe(), pipe2=_pipe, dup=_dup, dup2=_dup2, close=_close, read=_read, write=_write)
    replace(os, set_blocking=_set_blocking, get_blocking=_get_blocking, set_inheritable=do_nothing)
    replace(select, select=_select, poll=_Poll, PIPE_BUF=4096)
    replace(selectors.SelectSelector, _select=staticmethod(_select))
    replace(selectors.PollSelector, _selector_cls=_Poll)

"""`fcntl`, with the host's file locks. The constants and `struct flock` are those of 64-bit Linux."""

import errno
import os
import posix
import struct
from typing import NoReturn, Protocol

from _wasm_skill import host

LOCK_SH, LOCK_EX, LOCK_NB, LOCK_UN = 1, 2, 4, 8
F_GETFD, F_SETFD, F_GETFL, F_SETFL, F_GETLK, F_SETLK, F_SETLKW = range(1, 8)
F_OFD_GETLK, F_OFD_SETLK, F_OFD_SETLKW = range(36, 39)
F_RDLCK, F_WRLCK, F_UNLCK = range(3)
FD_CLOEXEC = 1

_OPERATIONS = {LOCK_SH: "SHARED", LOCK_EX: "EXCLUSIVE", LOCK_UN: "UNLOCKED"}
_LOCK_TYPES = {F_RDLCK: "SHARED", F_WRLCK: "EXCLUSIVE", F_UNLCK: "UNLOCKED"}
# The type, whence, start, length and process.
_FLOCK = struct.Struct("hhqqi")


class _File(Protocol):
    def fileno(self) -> int: ...


def _fail(number: int) -> NoReturn:
    raise OSError(number, os.strerror(number))


def _descriptor(file: int | _File) -> int:
    if not isinstance(file, int) and not hasattr(file, "fileno"):
        raise TypeError("argument must be an int, or have a fileno() method.")
    return file if isinstance(file, int) else file.fileno()


def _range(fd: int, length: int, start: int, whence: int) -> tuple[int, int]:
    if whence == os.SEEK_CUR:
        start += os.lseek(fd, 0, os.SEEK_CUR)
    elif whence == os.SEEK_END:
        start += posix.fstat(fd).st_size
    elif whence != os.SEEK_SET:
        _fail(errno.EINVAL)
    # A negative length reaches back from the start.
    start, length = start + min(length, 0), abs(length)
    if start < 0:
        _fail(errno.EINVAL)
    if start + length >= 2**63:
        _fail(errno.EOVERFLOW)
    return start, length


def flock(file: int | _File, operation: int, /) -> None:
    mode = _OPERATIONS.get(operation & ~LOCK_NB) or _fail(errno.EINVAL)
    if not host.lock_file(host.lockable(_descriptor(file)), mode, wait=not operation & LOCK_NB):
        _fail(errno.EAGAIN)


def lockf(file: int | _File, operation: int, length: int = 0, start: int = 0, whence: int = 0, /) -> None:
    mode = _OPERATIONS.get(operation & ~LOCK_NB)
    if mode is None:
        raise ValueError("unrecognized lockf argument")
    fd = _descriptor(file)
    if not host.lock_range(host.lockable(fd), mode, _range(fd, length, start, whence), wait=not operation & LOCK_NB):
        _fail(errno.EAGAIN)


def _lock_command(fd: int, command: int, argument: bytes) -> bytes:
    lock_type, whence, start, length, process = _FLOCK.unpack_from(argument.ljust(_FLOCK.size, b"\0"))
    mode = _LOCK_TYPES.get(lock_type) or _fail(errno.EINVAL)
    file, extent = host.lockable(fd), _range(fd, length, start, whence)
    if command not in (F_GETLK, F_OFD_GETLK):
        if not host.lock_range(file, mode, extent, wait=command in (F_SETLKW, F_OFD_SETLKW)):
            _fail(errno.EAGAIN)
        return argument
    answer = _FLOCK.pack(F_UNLCK, whence, start, length, process)
    if conflict := host.test_range(file, mode, extent):
        mode, start, length = conflict
        answer = _FLOCK.pack(F_RDLCK if mode == "SHARED" else F_WRLCK, os.SEEK_SET, start, length, -1)
    return answer[: len(argument)] + argument[len(answer) :]


def fcntl(file: int | _File, command: int, argument: int | bytes = 0, /) -> int | bytes:
    fd = _descriptor(file)
    if command in (F_GETLK, F_SETLK, F_SETLKW, F_OFD_GETLK, F_OFD_SETLK, F_OFD_SETLKW):
        return _fail(errno.EFAULT) if isinstance(argument, int) else _lock_command(fd, command, bytes(argument))
    posix.fstat(fd)
    # No child inherits a descriptor here, whatever its flag says.
    if command in (F_GETFD, F_SETFD):
        return FD_CLOEXEC if command == F_GETFD else 0
    raise OSError(errno.ENOTSUP, "the sandbox's fcntl has only locks, F_GETFD and F_SETFD")


def ioctl(file: int | _File, request: int, argument: object = 0, mutate_flag: bool = True, /) -> NoReturn:
    posix.fstat(_descriptor(file))
    _fail(errno.ENOTTY)

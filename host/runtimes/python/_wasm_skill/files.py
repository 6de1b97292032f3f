"""Permission bits, which WASI lacks and the host supplies."""

import contextlib
import errno
import os
import posix
import stat
from collections.abc import Callable
from typing import Any

from . import host
from .patching import replace
from .system import USER_ID

_entry_stat = os.DirEntry.stat
_list_slowly = os.listdir

# The path that each descriptor from `os.open` was opened by, with the inode that shows that it still is that file.
_opened: dict[int, tuple[str, int]] = {}
_umask = 0o022


def _locate(path: Any, dir_fd: int | None = None) -> str | None:
    """The absolute path of a path or a descriptor, if it is known."""
    if isinstance(path, int):
        name, inode = _opened.get(path, (None, None))
        return name if name and posix.fstat(path).st_ino == inode else None
    name = os.fsdecode(path)
    if name.startswith("/"):
        return name
    folder = os.getcwd() if dir_fd is None else _locate(dir_fd)
    return folder and f"{folder.rstrip('/')}/{name}"


def _with_mode(result: os.stat_result, path: str | None) -> os.stat_result:
    mode = 0o777 if stat.S_ISLNK(result.st_mode) else 0o755 if stat.S_ISDIR(result.st_mode) else 0o644
    if path and not stat.S_ISLNK(result.st_mode):
        with contextlib.suppress(OSError):
            mode = host.get_mode(path)
    fields: Any = result.__reduce__()[1]
    owners = USER_ID, USER_ID
    return os.stat_result((stat.S_IFMT(result.st_mode) | mode, *fields[0][1:4], *owners, *fields[0][6:]), fields[1])


def _stat(path: Any, *, dir_fd: int | None = None, follow_symlinks: bool = True) -> os.stat_result:
    result = posix.fstat(path) if isinstance(path, int) else posix.lstat(path, dir_fd=dir_fd)
    located = _locate(path, dir_fd)
    if follow_symlinks and stat.S_ISLNK(result.st_mode):
        result = posix.stat(path, dir_fd=dir_fd)
        # WASI's C library gives the link's own inode even so, by which `samefile` would miss that two paths are one.
        result = posix.stat(os.path.realpath(located)) if located else result
    return _with_mode(result, located)


def _lstat(path: Any, *, dir_fd: int | None = None) -> os.stat_result:
    return _stat(path, dir_fd=dir_fd, follow_symlinks=False)


def _stat_entry(entry: os.DirEntry[str], *, follow_symlinks: bool = True) -> os.stat_result:
    return _with_mode(_entry_stat(entry, follow_symlinks=follow_symlinks), _locate(entry.path))


def _chmod(path: Any, mode: int, *, dir_fd: int | None = None, follow_symlinks: bool = True) -> None:
    if stat.S_ISLNK(posix.stat(path, dir_fd=dir_fd, follow_symlinks=follow_symlinks).st_mode):
        raise NotImplementedError("chmod: follow_symlinks unavailable on this platform")
    located = _locate(path, dir_fd)
    if located is None:
        raise OSError(errno.ENOTSUP, "the sandbox can change the mode of a descriptor only if `os.open` made it")
    host.set_mode(located, mode)


def _open(path: Any, flags: int, mode: int = 0o777, *, dir_fd: int | None = None) -> int:
    # Scripts write 0 for O_RDONLY, which is another number here.
    flags |= 0 if flags & os.O_RDWR else os.O_RDONLY
    # A file with the default mode is left as the host makes it, which is without execute bits.
    chosen = mode != 0o777 or _umask != 0o022
    is_new = chosen and flags & os.O_CREAT and not posix.access(path, os.F_OK, dir_fd=dir_fd)
    fd = posix.open(path, flags, mode, dir_fd=dir_fd)
    # That is how the host can tell, if a child gets it.
    if flags & os.O_APPEND and not flags & os.O_RDONLY:
        posix.lseek(fd, 0, os.SEEK_END)
    if located := _locate(path, dir_fd):
        _opened[fd] = located, posix.fstat(fd).st_ino
        if is_new:
            host.set_mode(located, mode & ~_umask)
    return fd


def _mkdir(path: Any, mode: int = 0o777, *, dir_fd: int | None = None) -> None:
    posix.mkdir(path, mode, dir_fd=dir_fd)
    if mode & ~_umask != 0o755 and (located := _locate(path, dir_fd)):
        host.set_mode(located, mode & ~_umask)


def _access(path: Any, mode: int, *, dir_fd: int | None = None, **options: bool) -> bool:
    if not posix.access(path, mode & ~os.X_OK, dir_fd=dir_fd):
        return False
    return not mode & os.X_OK or bool(_stat(path, dir_fd=dir_fd).st_mode & 0o111)


def _listdir(path: Any = None) -> list[Any]:
    """The C library would ask for each entry's inode, which nobody wants here. It still gives any error."""
    if host.is_there and isinstance(path, str) and path and "\0" not in path:
        with contextlib.suppress(OSError, UnicodeError):
            return host.ask("list", os.path.join(posix.getcwd(), path).encode()).decode().split("\0")[:-1]
    return _list_slowly(path)


def _set_umask(mask: int) -> int:
    global _umask
    previous, _umask = _umask, mask & 0o777
    return previous


def _test_kind(
    is_kind: Callable[[int], object], look: Callable[[Any], os.stat_result] = posix.stat
) -> Callable[[Any], bool]:
    """`os.path.isfile` and the like are called a lot, and have no use for the permission bits."""

    def test(path: Any) -> bool:
        try:
            return bool(is_kind(look(path).st_mode))
        except OSError, ValueError:
            return False

    return test


def install() -> None:
    wrappers: dict[str, Any] = {
        "stat": _stat,
        "lstat": _lstat,
        "open": _open,
        "mkdir": _mkdir,
        "access": _access,
        "listdir": _listdir,
        "chmod": _chmod,
    }
    for supported in (os.supports_dir_fd, os.supports_fd, os.supports_follow_symlinks):
        supported.update([wrappers[name] for name in wrappers if getattr(os, name) in supported])
    replace(os, **wrappers, fstat=_stat, fchmod=_chmod, umask=_set_umask)
    # The import system uses this one.
    replace(posix, listdir=_listdir)
    replace(os.path, islink=_test_kind(stat.S_ISLNK, posix.lstat))
    replace(os.DirEntry, stat=_stat_entry)
    replace(
        os.path, exists=_test_kind(lambda mode: True), isfile=_test_kind(stat.S_ISREG), isdir=_test_kind(stat.S_ISDIR)
    )

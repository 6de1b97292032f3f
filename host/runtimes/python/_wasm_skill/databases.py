"""What our build of SQLite asks of the host, through `python-native/modules/sqlite_python.c`."""

import contextlib
import sys
import time
from collections.abc import Iterable
from importlib import import_module

from . import host


def lock(fd: int, mode: str, start: int, length: int) -> bool:
    return host.lock_range(host.lockable(fd), mode, (start, length), wait=False)


def is_free(fd: int, mode: str, offset: int) -> bool:
    return host.test_range(host.lockable(fd), mode, (offset, 1)) is None


def utc_offset(moment: int) -> int:
    return time.localtime(moment).tm_gmtoff or 0


def is_connection(item: object) -> bool:
    return issubclass(type(item), sys.modules["_sqlite3"].Connection)


def close_all(objects: Iterable[object]) -> None:
    """As at the end of a native Python: open transactions are rolled back, and each log goes into its database."""
    module = sys.modules["_sqlite3"]
    kinds = (module.Blob, module.Cursor, module.Connection)
    unclosed = [item for item in objects if issubclass(type(item), kinds)]
    # A connection does not close while one of its cursors has rows left.
    for kind in kinds:
        for item in unclosed:
            with contextlib.suppress(module.Error, TypeError):
                kind.close(item)


def install() -> None:
    """Comes before `sqlite3` is imported, which would take the interpreter's own SQLite. That one has no locks."""
    sys.modules["_sqlite3"] = import_module("_sqlite3_with_locks")

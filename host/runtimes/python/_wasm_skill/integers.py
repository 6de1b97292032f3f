"""Where our numpy's default integer, which has 64 bits, meets its indices, which have 32."""

import functools
import sys
from collections.abc import Callable
from types import ModuleType
from typing import Any

from .host import PACKAGES
from .patching import replace


def adapt_numpy(numpy: ModuleType) -> None:
    """Scripts multiply counts, so they get them as wide as on a 64-bit machine. Libraries use them as indices."""

    def widened(result: Any) -> Any:
        if isinstance(result, tuple):
            return widened(result[0]), *result[1:]
        return result.astype(numpy.int64) if getattr(result, "dtype", None) == numpy.intp else result

    def counting(count: Callable[..., Any]) -> Callable[..., Any]:
        @functools.wraps(count)
        def wrapper(*args: Any, **kwargs: Any) -> Any:
            result = count(*args, **kwargs)
            return result if sys._getframe(1).f_code.co_filename.startswith(PACKAGES) else widened(result)

        return wrapper

    replace(numpy, **{name: counting(getattr(numpy, name)) for name in ("bincount", "count_nonzero", "histogram")})


def adapt_pandas_managers(managers: ModuleType) -> None:
    """It appends a Python integer to two arrays of indices, which must stay indices."""
    insert = managers.BlockManager._insert_update_blklocs_and_blknos

    def insert_as_indices(manager: Any, position: int) -> None:
        insert(manager, position)
        manager._blklocs, manager._blknos = manager._blklocs.astype("intp"), manager._blknos.astype("intp")

    replace(managers.BlockManager, _insert_update_blklocs_and_blknos=insert_as_indices)

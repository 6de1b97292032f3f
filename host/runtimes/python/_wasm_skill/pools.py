"""Thread and process pools that do each piece of work as it is submitted."""

import concurrent.futures.thread
from collections.abc import Callable
from concurrent.futures import Executor, Future
from typing import Any

from .patching import replace


class SequentialExecutor(Executor):
    def __init__(
        self,
        max_workers: int | None = None,
        name_or_context: object = None,
        initializer: Callable[..., object] | None = None,
        initargs: tuple[Any, ...] = (),
        **ignored: object,
    ) -> None:
        if max_workers is not None and max_workers <= 0:
            raise ValueError("max_workers must be greater than 0")
        self._max_workers = max_workers or 1
        if initializer:
            initializer(*initargs)

    def submit(self, fn: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Future[Any]:
        future: Future[Any] = Future()
        try:
            future.set_result(fn(*args, **kwargs))
        except (Exception, SystemExit) as error:  # noqa: BLE001
            future.set_exception(error)
        return future


def install() -> None:
    for pools in (concurrent.futures, concurrent.futures.thread):
        replace(pools, ThreadPoolExecutor=SequentialExecutor, ProcessPoolExecutor=SequentialExecutor)

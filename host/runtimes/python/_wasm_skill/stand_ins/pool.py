"""`multiprocessing.pool`, doing each piece of work as it is submitted."""

import itertools
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future
from typing import Any, Self

from _wasm_skill.pools import SequentialExecutor

Work = Callable[..., Any]


class AsyncResult:
    def __init__(self, future: Future[Any], callback: Work | None = None, error_callback: Work | None = None) -> None:
        self._future = future
        if callback and self.successful():
            callback(future.result())
        if error_callback and not self.successful():
            error_callback(future.exception())

    def get(self, timeout: float | None = None) -> Any:
        return self._future.result()

    def wait(self, timeout: float | None = None) -> None:
        pass

    def ready(self) -> bool:
        return True

    def successful(self) -> bool:
        return self._future.exception() is None


class Pool:
    def __init__(
        self, processes: int | None = None, initializer: Work | None = None, initargs: Any = (), *_: Any, **__: Any
    ) -> None:
        self._submit = SequentialExecutor(processes, None, initializer, initargs).submit

    def apply(self, func: Work, args: Any = (), kwds: Any = None) -> Any:
        return func(*args, **(kwds or {}))

    def imap(self, func: Work, iterable: Iterable[Any], chunksize: int = 1) -> Iterator[Any]:
        return iter(self.map(func, iterable))

    imap_unordered = imap

    def map(self, func: Work, iterable: Iterable[Any], chunksize: int | None = None) -> list[Any]:
        return [func(item) for item in iterable]

    def starmap(self, func: Work, iterable: Iterable[Any], chunksize: int | None = None) -> list[Any]:
        return list(itertools.starmap(func, iterable))

    def apply_async(self, func: Work, args: Any = (), kwds: Any = None, *rest: Any, **callbacks: Any) -> AsyncResult:
        return AsyncResult(self._submit(self.apply, func, args, kwds), *rest, **callbacks)

    def map_async(self, func: Work, iterable: Any, chunksize: Any = None, *rest: Any, **callbacks: Any) -> AsyncResult:
        return AsyncResult(self._submit(self.map, func, iterable), *rest, **callbacks)

    def close(self) -> None:
        pass

    join = terminate = close

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        pass


ThreadPool = Pool

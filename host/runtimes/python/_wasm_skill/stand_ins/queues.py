"""`multiprocessing.queues`. What is put in one is copied, as it would be on its way to another process."""

import pickle
import queue
from queue import Empty, Full
from typing import Any

__all__ = ["Empty", "Full", "JoinableQueue", "Queue", "SimpleQueue"]


class Queue(queue.Queue[Any]):
    def __init__(self, maxsize: int = 0, *, ctx: object = None) -> None:
        super().__init__(maxsize)

    def put(self, item: Any, block: bool = True, timeout: float | None = None) -> None:
        super().put(pickle.dumps(item), block, timeout)

    def get(self, block: bool = True, timeout: float | None = None) -> Any:
        return pickle.loads(super().get(block, timeout))  # noqa: S301

    def close(self) -> None:
        pass

    join_thread = cancel_join_thread = close


JoinableQueue = SimpleQueue = Queue

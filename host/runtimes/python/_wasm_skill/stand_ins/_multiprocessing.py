"""The C half of `multiprocessing`. Its processes are threads here, so a semaphore needs no help from the system."""

import threading
import time

from _wasm_skill import threads

_RECURSIVE_MUTEX = 0


class SemLock:
    SEM_VALUE_MAX = 2**31 - 1

    def __init__(self, kind: int, value: int, maxvalue: int, name: str, unlink: bool) -> None:
        self.kind, self.maxvalue, self.name, self.handle = kind, maxvalue, None, id(self)
        self._value, self._depth = value, 0
        self._owner: threading.Thread | None = None

    def acquire(self, block: bool = True, timeout: float | None = None) -> bool:
        if self.kind == _RECURSIVE_MUTEX and self._is_mine():
            self._depth += 1
            return True
        while block and not self._value and threads.run_next():
            pass
        if not self._value:
            if block and timeout is None:
                raise RuntimeError(threads.DEADLOCK)
            time.sleep(max(timeout or 0, 0) if block else 0)
            return False
        self._value, self._depth, self._owner = self._value - 1, self._depth + 1, threading.current_thread()
        return True

    def release(self) -> None:
        if self.kind == _RECURSIVE_MUTEX and not self._is_mine():
            raise AssertionError("attempt to release recursive lock not owned by thread")
        if self.kind != _RECURSIVE_MUTEX and self._value >= self.maxvalue:
            raise ValueError("semaphore or lock released too many times")
        self._depth -= 1
        self._value += self.kind != _RECURSIVE_MUTEX or not self._depth

    def __enter__(self) -> bool:
        return self.acquire()

    def __exit__(self, *error: object) -> None:
        self.release()

    def _is_mine(self) -> bool:
        return self._depth > 0 and self._owner is threading.current_thread()

    def _count(self) -> int:
        return self._depth

    def _get_value(self) -> int:
        return self._value

    def _is_zero(self) -> bool:
        return not self._value


def sem_unlink(name: str) -> None:
    pass

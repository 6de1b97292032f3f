"""Seeing an operation of the host through, on a thread that waits or on an event loop."""

import asyncio
import contextlib
import functools
import inspect
import json
import threading
import weakref
from collections.abc import Awaitable, Callable, Coroutine
from dataclasses import dataclass
from typing import Any, Concatenate, Generic, ParamSpec, TypeVar

from . import _native
from ._callbacks import Callbacks, Message, answer_to, answer_to_failure
from ._errors import CancelledError, InvalidError, error_of
from ._wire import dump

T = TypeVar("T")
P = ParamSpec("P")
Owner = TypeVar("Owner", bound="Handle")

# How soon Ctrl-C and a `cancel` event are noticed.
_POLL_MILLISECONDS = 50
_LAST = ("result", "error")


class Handle:
    """An object of the host. `close`, `with` or the garbage collector frees it."""

    def __init__(self, number: int, callbacks: Callbacks) -> None:
        self._number, self._callbacks = number, callbacks
        self._release = weakref.finalize(self, _native.release, number)

    def close(self) -> None:
        """Calls that have begun go on."""
        self._release()

    def __enter__(self: Owner) -> Owner:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


@dataclass
class Operation(Generic[T]):
    name: str
    fields: dict[str, Any]
    read: Callable[[Any], T]
    cancel: threading.Event | None = None
    callbacks: Callbacks | None = None
    """In place of the object's own."""

    def text(self) -> str:
        if self.is_cancelled():
            raise CancelledError("cancelled")
        try:
            return dump({self.name: self.fields})
        except (TypeError, ValueError, RecursionError) as error:
            raise InvalidError(f"bad argument: {error}") from None

    def is_cancelled(self) -> bool:
        return self.cancel is not None and self.cancel.is_set()

    def result(self, last: Message) -> T:
        if last["type"] == "error":
            raise error_of(last["error"])
        return self.read(last["value"])


def run(number: int, callbacks: Callbacks, operation: Operation[T]) -> T:
    request = _native.QueuedRequest(number, operation.text())

    def receive() -> Message:
        while True:
            if operation.is_cancelled():
                request.cancel()
            if (text := request.next(_POLL_MILLISECONDS)) is not None:
                message: Message = json.loads(text)
                return message

    try:
        while (message := receive())["type"] not in _LAST:
            request.answer(message.get("id", 0), _answer(callbacks, message))
    except BaseException:
        # Whoever catches this may count on the rollback being done.
        request.cancel()
        while not request.has_ended():
            request.next(_POLL_MILLISECONDS)
        raise
    return operation.result(message)


def _answer(callbacks: Callbacks, message: Message) -> str:
    try:
        if not inspect.iscoroutine(result := callbacks.run(message)):
            return answer_to(message, result)
    except Exception as error:
        return answer_to_failure(message, error)
    result.close()
    raise InvalidError("a callback is async; use the method whose name ends in _async")


async def run_async(number: int, callbacks: Callbacks, operation: Operation[T]) -> T:
    loop = asyncio.get_running_loop()
    messages: asyncio.Queue[str] = asyncio.Queue()
    request = _native.Request(number, operation.text(), lambda it: loop.call_soon_threadsafe(messages.put_nowait, it))

    async def watch() -> None:
        while not operation.is_cancelled():
            await asyncio.sleep(_POLL_MILLISECONDS / 1000)
        request.cancel()

    watcher = loop.create_task(watch()) if operation.cancel else None
    try:
        while (message := json.loads(await messages.get()))["type"] not in _LAST:
            try:
                result = callbacks.run(message)
                answer = answer_to(message, await _unless(watcher, result) if inspect.isawaitable(result) else result)
            except Exception as error:
                answer = answer_to_failure(message, error)
            request.answer(message.get("id", 0), answer)
    except (Exception, asyncio.CancelledError):
        request.cancel()
        while not request.has_ended():
            # A second cancellation must not cut the wait for the rollback short.
            with contextlib.suppress(asyncio.CancelledError):
                await messages.get()
        raise
    finally:
        if watcher:
            watcher.cancel()
    return operation.result(message)


async def _unless(cancelled: asyncio.Task[None] | None, callback: Awaitable[object]) -> object:
    """What `callback` gives, or nothing if `cancelled` ends first."""
    if cancelled is None:
        return await callback
    task = asyncio.ensure_future(callback)
    try:
        await asyncio.wait([task, cancelled], return_when=asyncio.FIRST_COMPLETED)
        return task.result() if task.done() else None
    finally:
        task.cancel()


def blocking(describe: Callable[Concatenate[Owner, P], Operation[T]]) -> Callable[Concatenate[Owner, P], T]:
    """The method that runs the operation which `describe` gives, without the GIL."""

    @functools.wraps(describe)
    def method(self: Owner, /, *args: P.args, **options: P.kwargs) -> T:
        operation = describe(self, *args, **options)
        return run(self._number, operation.callbacks or self._callbacks, operation)

    return method


def awaitable(
    describe: Callable[Concatenate[Owner, P], Operation[T]],
) -> Callable[Concatenate[Owner, P], Coroutine[Any, Any, T]]:
    """Its twin for asyncio."""

    @functools.wraps(describe)
    async def method(self: Owner, /, *args: P.args, **options: P.kwargs) -> T:
        operation = describe(self, *args, **options)
        return await run_async(self._number, operation.callbacks or self._callbacks, operation)

    return method

"""Waiting for a child or a pipe, while threads that have not run yet might be what ends the wait."""

import time

from . import host, threads

# How long the wait gets to end by itself, before a thread is run that might never return.
_PATIENCE = 0.2


def has_other_work() -> bool:
    return threads.has_waiting()


def wait(events: list[tuple[int, int]], timeout: float | None, *, or_response: bool = False) -> list[int]:
    """Like `host.wait`."""
    if or_response:
        return host.wait(events, timeout, or_response=True)
    deadline = None if timeout is None else time.monotonic() + timeout
    while timeout != 0 and threads.has_waiting():
        # The threads that are to read the children's output cannot do so side by side.
        host.widen_pipes()
        left = _PATIENCE if deadline is None else min(_PATIENCE, max(deadline - time.monotonic(), 0))
        if (happened := host.wait(events, left)) or left < _PATIENCE:
            return happened
        threads.run_due(may_block=deadline is None)
    return host.wait(events, None if deadline is None else max(deadline - time.monotonic(), 0))

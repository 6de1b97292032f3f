"""What came of a call that started."""

import base64
from typing import Any

from ._errors import CallFailedError
from ._values import Change, Refusal
from ._wire import load

_SHOWN_OF_STDERR = 2000


class Outcome:
    """How a guest ended, and what it did."""

    def __init__(self, view: dict[str, Any]) -> None:
        self._view = view
        self.id: str = view["id"]
        """Names the call, for `changes` and `undo`."""
        self.exit_code: int = view["exitCode"]
        self.ok: bool = self.exit_code == 0
        self.failure: str | None = view.get("failure")
        """For a person: why it is not ok."""
        self.error: Any = view.get("error")
        """The error that a function returned."""
        self.stop: str | None = view.get("stop")
        """`trap`, or the limit at which it was stopped, such as `time`. Its changes were then rolled back."""
        self.warnings: list[str] = view["warnings"]
        self.seconds: float = view["seconds"]
        self.memory: int = view["memory"]

    @property
    def value(self) -> Any:
        """What the function returned. Raises `CallFailedError` if it did not."""
        return self.check()._view.get("value")

    @property
    def stdout(self) -> str:
        return self.stdout_bytes.decode(errors="replace")

    @property
    def stderr(self) -> str:
        return self.stderr_bytes.decode(errors="replace")

    @property
    def stdout_bytes(self) -> bytes:
        return base64.b64decode(self._view["stdout"])

    @property
    def stderr_bytes(self) -> bytes:
        return base64.b64decode(self._view["stderr"])

    @property
    def changes(self) -> list[Change]:
        return load(list[Change], self._view["changes"])

    @property
    def refusals(self) -> list[Refusal]:
        return load(list[Refusal], self._view["refusals"])

    def check(self) -> "Outcome":
        """Raises `CallFailedError` unless it is ok."""
        if self.ok:
            return self
        refused = [f"refused to {refusal.action}: {refusal.reason}" for refusal in self.refusals]
        lines = [self.failure, *refused, self.stderr[-_SHOWN_OF_STDERR:].strip()]
        error = CallFailedError("\n".join(filter(None, lines)))
        error.outcome = self
        raise error

    def __repr__(self) -> str:
        ending = f"value={self.value!r}" if self.ok else f"failure={self.failure!r}"
        return f"Outcome(exit_code={self.exit_code}, {ending})"

"""An application's callbacks, and the answers that the host gets from them."""

from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from ._settings import Tool
from ._values import ApprovalRequest, Decision, Event
from ._wire import dump, load

Listener = Callable[[Event], object]
Approver = Callable[[ApprovalRequest], Decision | Awaitable[Decision]]
Message = dict[str, Any]


@dataclass(frozen=True)
class Callbacks:
    on_event: Listener | None = None
    approve: Approver | None = None
    tools: Mapping[str, Tool] = field(default_factory=dict)

    def run(self, message: Message) -> object:
        """What the callback for this message returns, which may have to be awaited."""
        if message["type"] == "tool":
            return self.tools[message["name"]].run(message["arguments"])
        if message["type"] == "approval":
            return self.approve(load(ApprovalRequest, message["request"])) if self.approve else "deny"
        return self.on_event(load(Event, message["event"])) if self.on_event else None


def answer_to(message: Message, result: object) -> str:
    if message["type"] == "tool":
        return dump({"text": result if isinstance(result, str) else dump(result), "isError": False})
    return dump("allow" if result is True else result if isinstance(result, str) else "deny")


def answer_to_failure(message: Message, error: Exception) -> str:
    """A tool's failure is for the model. Any other callback's ends the call."""
    if message["type"] != "tool":
        raise error
    return dump({"text": f"{type(error).__name__}: {error}", "isError": True})

"""A session as tools for a model."""

import threading
from collections.abc import Mapping
from typing import Any

from ._callbacks import Callbacks
from ._requests import Handle, Operation, awaitable, blocking
from ._values import ToolDefinition, ToolOutput
from ._wire import load


class Tools(Handle):
    """The definitions and instructions never change, so a provider's prompt cache stays valid."""

    def __init__(self, view: dict[str, Any], callbacks: Callbacks) -> None:
        super().__init__(view["handle"], callbacks)
        self.instructions: str = view["instructions"]
        """The part of a system prompt that explains the sandbox and lists the skills."""
        self.definitions: list[ToolDefinition] = load(list[ToolDefinition], view["definitions"])

    def _call(
        self, name: str, arguments: Mapping[str, Any] | str, *, cancel: threading.Event | None = None
    ) -> Operation[ToolOutput]:
        """Runs a tool on a model's arguments, which may still be JSON text. A failure is an output too."""
        fields = {"name": name, "arguments": arguments}
        return Operation("callTool", fields, lambda view: load(ToolOutput, view), cancel)

    call, call_async = blocking(_call), awaitable(_call)

"""One conversation."""

import base64
import dataclasses
import threading
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from ._callbacks import Callbacks
from ._outcome import Outcome
from ._requests import Handle, Operation, awaitable, blocking
from ._settings import Grants, Tool
from ._tools import Tools
from ._values import Activation, Applied, Catalog, Checkpoint, Diff, Need, Undone
from ._wire import StrPath, fields_of, load


class Run(Handle):
    """Until it is closed, the session's calls are one checkpoint."""

    def __init__(self, view: dict[str, Any]) -> None:
        super().__init__(view["handle"], Callbacks())
        self.id: str = view["id"]


class Session(Handle):
    """A workspace, a policy, and a private `/tmp` that is deleted on closing. Threads and tasks may share it.

    Ctrl-C, cancelling a task, or setting a `cancel` event stops a call, and raises once it has been rolled back.
    """

    def __init__(self, view: dict[str, Any], callbacks: Callbacks) -> None:
        super().__init__(view["handle"], callbacks)
        self.workspace: Path = Path(view["workspace"])

    @blocking
    def catalog(self) -> Operation[Catalog]:
        """The skills that were there when the session began."""
        return Operation("catalog", {}, lambda view: load(Catalog, view))

    @blocking
    def tools(self, custom: Sequence[Tool] = ()) -> Operation[Tools]:
        """The built-in tools for a model, and yours."""
        callbacks = dataclasses.replace(self._callbacks, tools={tool.name: tool for tool in custom})
        definitions = [{key: value for key, value in fields_of(tool).items() if key != "run"} for tool in custom]
        return Operation("tools", {"custom": definitions}, lambda view: Tools(view, callbacks))

    @blocking
    def run(self, action: str) -> Operation[Run]:
        """`with session.run("what for"):` makes the calls inside it one step for `undo`."""
        return Operation("beginRun", {"action": action}, Run)

    def _activate(self, skill: str, arguments: str = "") -> Operation[Activation]:
        """Reads a skill's instructions and compiles its components. `arguments` replaces `$ARGUMENTS`."""
        return Operation("activate", {"skill": skill, "arguments": arguments}, lambda view: load(Activation, view))

    def _call(
        self,
        skill: str,
        function: str,
        arguments: Mapping[str, Any] | None = None,
        *,
        cancel: threading.Event | None = None,
    ) -> Operation[Outcome]:
        """Calls a typed function."""
        fields = {"skill": skill, "function": function, "arguments": arguments or {}}
        return Operation("call", fields, Outcome, cancel)

    def _exec(
        self,
        skill: str,
        script: str,
        args: Sequence[StrPath] = (),
        *,
        stdin: str | bytes = b"",
        cancel: threading.Event | None = None,
    ) -> Operation[Outcome]:
        """Runs a script, by its path in the skill's folder."""
        fields = {"skill": skill, "script": script, "args": args, "stdin": _base64(stdin)}
        return Operation("exec", fields, Outcome, cancel)

    def _shell(
        self, command: str, *, skill: str | None = None, stdin: str | bytes = b"", cancel: threading.Event | None = None
    ) -> Operation[Outcome]:
        """Runs a bash command, with a skill's grants or with the session's alone."""
        return Operation("shell", {"skill": skill, "command": command, "stdin": _base64(stdin)}, Outcome, cancel)

    def _missing_grants(self, skill: str) -> Operation[list[Need]]:
        """What the skill asks for and does not have."""
        return Operation("missingGrants", {"skill": skill}, lambda view: load(list[Need], view))

    def _grant(self, skill: str, grants: Grants) -> Operation[None]:
        """Stores grants, for every session with this state folder, until the skill changes."""
        return Operation("grant", {"skill": skill, "grants": grants}, lambda _: None)

    def _revoke(self, skill: str) -> Operation[bool]:
        """Deletes the skill's stored grants, and says whether it had any."""
        return Operation("revoke", {"skill": skill}, bool)

    def _checkpoints(self) -> Operation[list[Checkpoint]]:
        """What can be undone in this workspace, newest first."""
        return Operation("checkpoints", {}, lambda view: load(list[Checkpoint], view))

    def _changes(self, id: str | None = None) -> Operation[list[Diff]]:
        """What a call or a run changed, or what applying a dry run would. Default: the last."""
        return Operation("changes", {"id": id}, lambda view: load(list[Diff], view))

    def _apply(self, id: str | None = None) -> Operation[Applied]:
        """Makes all the changes of a dry run, or none."""
        return Operation("apply", {"id": id}, lambda view: load(Applied, view))

    def _undo(self, id: str | None = None, *, force: bool = False) -> Operation[Undone]:
        """Restores what a call or a run changed. A file edited since is left alone, or with `force` set aside."""
        return Operation("undo", {"id": id, "force": force}, lambda view: load(Undone, view))

    def _redo(self, id: str | None = None, *, force: bool = False) -> Operation[Undone]:
        """Reverses an undo."""
        return Operation("redo", {"id": id, "force": force}, lambda view: load(Undone, view))

    activate, activate_async = blocking(_activate), awaitable(_activate)
    call, call_async = blocking(_call), awaitable(_call)
    exec, exec_async = blocking(_exec), awaitable(_exec)
    shell, shell_async = blocking(_shell), awaitable(_shell)
    missing_grants, missing_grants_async = blocking(_missing_grants), awaitable(_missing_grants)
    grant, grant_async = blocking(_grant), awaitable(_grant)
    revoke, revoke_async = blocking(_revoke), awaitable(_revoke)
    checkpoints, checkpoints_async = blocking(_checkpoints), awaitable(_checkpoints)
    changes, changes_async = blocking(_changes), awaitable(_changes)
    apply, apply_async = blocking(_apply), awaitable(_apply)
    undo, undo_async = blocking(_undo), awaitable(_undo)
    redo, redo_async = blocking(_redo), awaitable(_redo)


def _base64(data: str | bytes) -> str:
    return base64.b64encode(data.encode() if isinstance(data, str) else data).decode()

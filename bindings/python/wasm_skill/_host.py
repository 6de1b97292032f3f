"""Finding, installing and running skills."""

import os
from collections.abc import Sequence
from typing import Any

from ._callbacks import Approver, Callbacks, Listener
from ._requests import Handle, Operation, awaitable, blocking, run
from ._session import Session
from ._settings import Grants, Limits
from ._values import PlannedSkill
from ._wire import StrPath, load


class Plan(Handle):
    """Skills that have been fetched and not yet installed. Closing it deletes them."""

    def __init__(self, view: dict[str, Any]) -> None:
        super().__init__(view["handle"], Callbacks())
        self.skills: list[PlannedSkill] = load(list[PlannedSkill], view["skills"])

    def _commit(self) -> Operation[list[str]]:
        """Installs them all or none, and gives the names of those that changed. It grants nothing."""
        return Operation("commit", {}, list)

    commit, commit_async = blocking(_commit), awaitable(_commit)


class Host(Handle):
    """Holds the engine and compiled code. Make one for the process.

    `skills` are the folders to search. `project` adds the usual ones of that folder and of the user.
    """

    def __init__(
        self,
        skills: Sequence[StrPath] = (),
        *,
        project: StrPath | None = None,
        state_dir: StrPath | None = None,
        cache_dir: StrPath | None = None,
        concurrent_calls: int | None = None,
    ) -> None:
        fields = {
            "skills": skills,
            "project": project,
            "stateDir": state_dir,
            "cacheDir": cache_dir,
            "concurrentCalls": concurrent_calls,
        }
        super().__init__(run(0, Callbacks(), Operation("host", fields, int)), Callbacks())

    def _session(
        self,
        workspace: StrPath,
        *,
        grants: Grants | None = None,
        limits: Limits | None = None,
        read_only: bool = False,
        dry_run: bool = False,
        offline: bool = False,
        workspace_at: str | None = None,
        time_zone: str | None = None,
        data_owner: str | None = None,
        client: str | None = None,
        approve: Approver | None = None,
        on_event: Listener | None = None,
    ) -> Operation[Session]:
        """Begins a conversation, whose guests get `workspace` and `grants` and nothing else.

        `approve` is asked when a skill wants more. It and `on_event` run in the thread or task that made the call.
        """
        fields: dict[str, object] = {
            "workspace": workspace,
            "grants": grants or {},
            "limits": limits or {},
            "readOnly": read_only,
            "dryRun": dry_run,
            "offline": offline,
            "workspaceAt": workspace_at,
            "timeZone": time_zone,
            "dataOwner": data_owner,
            "client": client,
            "hasApprover": approve is not None,
            "hasListener": on_event is not None,
        }
        return Operation("session", fields, lambda view: Session(view, Callbacks(on_event, approve)))

    def _plan_install(
        self,
        source: StrPath,
        project: StrPath,
        *,
        skills: Sequence[str] = (),
        reference: str | None = None,
        force: bool = False,
        on_event: Listener | None = None,
    ) -> Operation[Plan]:
        """Fetches a repository, a folder or an archive for the `.agents/skills` of `project`, to be reviewed."""
        fields = {
            "source": _address(source),
            "project": project,
            "skills": skills,
            "reference": reference,
            "force": force,
        }
        return Operation("planInstall", fields, Plan, callbacks=Callbacks(on_event))

    def _install(
        self,
        source: StrPath,
        project: StrPath,
        *,
        skills: Sequence[str] = (),
        reference: str | None = None,
        force: bool = False,
        on_event: Listener | None = None,
    ) -> Operation[list[str]]:
        """`plan_install` and `commit` in one. Later sessions find the skills, if the host searches that project."""
        fields = {
            "source": _address(source),
            "project": project,
            "skills": skills,
            "reference": reference,
            "force": force,
        }
        return Operation("install", fields, list, callbacks=Callbacks(on_event))

    session, session_async = blocking(_session), awaitable(_session)
    plan_install, plan_install_async = blocking(_plan_install), awaitable(_plan_install)
    install, install_async = blocking(_install), awaitable(_install)


def _address(source: StrPath) -> str:
    """A path drops its `./`, and would then be taken for `owner/repo`."""
    return source if isinstance(source, str) else os.path.abspath(source)

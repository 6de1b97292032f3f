"""What the host reports. Text in these may come from a skill, and is untrusted."""

from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any, Literal

Decision = Literal["allow", "remember", "deny"] | bool
"""`allow` and True hold for the session. `remember` holds until the skill changes. Anything else denies."""

ChangeKind = Literal["created", "modified", "deleted"]


@dataclass(frozen=True)
class Skill:
    name: str
    description: str
    folder: Path
    warnings: list[str]


@dataclass(frozen=True)
class Catalog:
    skills: list[Skill]
    skipped: list[str]
    """Why each folder that is not among the skills was left out."""
    prompt: str
    """The list of skills, for a system prompt."""


@dataclass(frozen=True)
class Function:
    name: str
    description: str
    input_schema: dict[str, Any]


@dataclass(frozen=True)
class Activation:
    text: str
    """The instructions, files and functions, marked up for a model."""
    functions: list[Function]
    faults: list[str]
    """Each component or export that cannot be called, with the reason."""


@dataclass(frozen=True)
class Need:
    """One thing that can be granted. More kinds will come, so deny those that you do not know."""

    kind: str
    value: str
    description: str
    """Completes "it may ..."."""


@dataclass(frozen=True)
class Refusal:
    action: str
    reason: str
    needs: list[Need]
    """The grants that would allow it."""


@dataclass(frozen=True)
class ApprovalRequest:
    skill: str | None
    folder: Path | None
    """Anyone can give a skill any name, so decide by this."""
    needs: list[Need]


@dataclass(frozen=True)
class Event:
    type: str
    """`status`, `activated`, `log`, `progress` or `finished`. More will come."""
    skill: str | None
    message: str
    level: Literal["debug", "info", "warn", "error"] | None
    done: int | None
    total: int | None
    record: dict[str, Any] | None
    """Of a finished call: its entry in the audit log."""


@dataclass(frozen=True)
class Change:
    path: Path
    kind: ChangeKind


@dataclass(frozen=True)
class Checkpoint:
    id: str
    time: datetime
    action: str
    changes: list[Change]


@dataclass(frozen=True)
class Diff:
    path: Path
    kind: ChangeKind
    edited_since: bool
    text: str


@dataclass(frozen=True)
class Conflict:
    path: Path
    reason: str


@dataclass(frozen=True)
class Undone:
    id: str
    restored: list[Path]
    conflicts: list[Conflict]
    """What was left alone."""
    warnings: list[str]


@dataclass(frozen=True)
class Applied:
    id: str
    changes: list[Change]
    outdated: list[Path]
    """What has changed since the dry run. With any, nothing was applied."""


@dataclass(frozen=True)
class ToolDefinition:
    name: str
    description: str
    input_schema: dict[str, Any]
    read_only: bool


@dataclass(frozen=True)
class Picture:
    media_type: str
    base64: str


@dataclass(frozen=True)
class ToolOutput:
    text: str
    is_error: bool
    changed: list[Path]
    pictures: list[Picture]


@dataclass(frozen=True)
class PlannedSkill:
    name: str
    origin: str
    up_to_date: bool
    """If so, it has no description and no needs here."""
    description: str
    needs: list[Need]
    clash: str | None
    """What it would overwrite, which takes `force`."""

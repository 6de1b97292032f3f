"""Runs Agent Skills in a WebAssembly sandbox, in your own process.

    session = wasm_skill.Host(skills=["skills"]).session("workspace")
    session.call("convert-to-pdf", "convert", {"content": "Hi", "filename": "a.pdf"}).value["pages"]

Each method that may wait has a twin for asyncio, whose name ends in `_async`.
"""

from ._errors import (
    CallFailedError,
    CancelledError,
    HostError,
    InvalidError,
    NotFoundError,
    RefusedError,
    StoppedError,
    UnsupportedError,
    WasmSkillError,
)
from ._host import Host, Plan
from ._outcome import Outcome
from ._session import Run, Session
from ._settings import Grants, Limits, Secret, Tool
from ._tools import Tools
from ._values import (
    Activation,
    Applied,
    ApprovalRequest,
    Catalog,
    Change,
    Checkpoint,
    Conflict,
    Decision,
    Diff,
    Event,
    Function,
    Need,
    Picture,
    PlannedSkill,
    Refusal,
    Skill,
    ToolDefinition,
    ToolOutput,
    Undone,
)

__all__ = [
    "Activation",
    "Applied",
    "ApprovalRequest",
    "CallFailedError",
    "CancelledError",
    "Catalog",
    "Change",
    "Checkpoint",
    "Conflict",
    "Decision",
    "Diff",
    "Event",
    "Function",
    "Grants",
    "Host",
    "HostError",
    "InvalidError",
    "Limits",
    "Need",
    "NotFoundError",
    "Outcome",
    "Picture",
    "Plan",
    "PlannedSkill",
    "Refusal",
    "RefusedError",
    "Run",
    "Secret",
    "Session",
    "Skill",
    "StoppedError",
    "Tool",
    "ToolDefinition",
    "ToolOutput",
    "Tools",
    "Undone",
    "UnsupportedError",
    "WasmSkillError",
]

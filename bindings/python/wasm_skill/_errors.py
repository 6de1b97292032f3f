"""Why something could not be done."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from ._values import Refusal
from ._wire import load

if TYPE_CHECKING:
    from ._outcome import Outcome


class WasmSkillError(Exception):
    """The base of all of this package's errors."""


class InvalidError(WasmSkillError, ValueError):
    """An argument, a setting or a skill is malformed."""


class NotFoundError(WasmSkillError, LookupError):
    """There is no such skill, function, script or checkpoint."""


class RefusedError(WasmSkillError):
    """The policy does not allow it."""

    refusal: Refusal


class UnsupportedError(WasmSkillError):
    """It cannot run in the sandbox."""


class StoppedError(WasmSkillError):
    """A limit was passed before any guest ran."""


class CancelledError(WasmSkillError):
    """The `cancel` event was set. The call's changes have been rolled back."""


class HostError(WasmSkillError):
    """The disk, the network, an installer or the host itself failed."""


class CallFailedError(WasmSkillError):
    """A guest ran and did not succeed, and its value was asked for."""

    outcome: Outcome


_BY_KIND = {
    "invalid": InvalidError,
    "notFound": NotFoundError,
    "refused": RefusedError,
    "unsupported": UnsupportedError,
    "stopped": StoppedError,
    "cancelled": CancelledError,
}


def error_of(view: dict[str, Any]) -> WasmSkillError:
    error = _BY_KIND.get(view["kind"], HostError)(view["message"])
    if isinstance(error, RefusedError):
        error.refusal = load(Refusal, view["refusal"])
    return error

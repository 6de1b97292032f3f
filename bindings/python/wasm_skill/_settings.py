"""What an application tells the host."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from ._values import Need
from ._wire import StrPath


@dataclass(frozen=True)
class Secret:
    """Guests get a placeholder, which becomes the value in requests to `host`. That host needs its own grant."""

    name: str
    host: str
    value: str | None = field(default=None, repr=False)
    """Default: the environment variable `name`."""


@dataclass(frozen=True, kw_only=True)
class Grants:
    """What guests get beyond the workspace. Relative paths start there."""

    read: Sequence[StrPath] = ()
    write: Sequence[StrPath] = ()
    hosts: Sequence[str] = ()
    env: Sequence[str] = ()
    """The names of this process's variables that guests see."""
    variables: Mapping[str, str] = field(default_factory=dict)
    secrets: Sequence[Secret] = ()
    packages: Sequence[str] = ()
    """Such as `pypi:tabulate`, `npm:marked`, or `host:git` for a confined program."""
    programs: Sequence[str] = ()
    """These run outside the sandbox, with all of this process's rights."""
    needs: Sequence[Need] = ()
    """As a refusal or `missing_grants` gave them."""


@dataclass(frozen=True, kw_only=True)
class Limits:
    """Bounds on each call. Sizes are in bytes, and None keeps the default."""

    seconds: float | None = None
    memory: int | None = None
    output: int | None = None
    written: int | None = None
    open_files: int | None = None
    depth: int | None = None
    data: int | None = None


@dataclass(frozen=True)
class Tool:
    """A tool of your own. It runs natively on a model's arguments, so check them."""

    name: str
    description: str
    input_schema: Mapping[str, Any]
    run: Callable[[Any], object]
    """The model gets what it returns, as JSON unless it is text, or the exception that it raises."""
    read_only: bool = False

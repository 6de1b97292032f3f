"""Fills `os.environ` at the start of a call. Setting the variables one by one would be a tenth of a short script."""

import os
import posix

from . import host

_USUAL = type(os.environ)
# The builder's own start-up sets each variable once more. `slice` takes the name and the value, and does nothing.
_DEAF = type("_Deaf", (_USUAL,), {"__setitem__": slice})


def await_call() -> None:
    os.environ.clear()
    os.environ.__class__ = _DEAF


def take(variables: list[tuple[str, str]]) -> None:
    os.environ.__class__ = _USUAL
    stored: dict[bytes, bytes] = vars(os.environ)["_data"]
    for name, value in variables:
        if name and "=" not in name and "\0" not in name and "\0" not in value:
            text = value if value.isascii() else host.from_shell(value)
            key, encoded = name.encode(), text.encode(errors="surrogateescape")
            posix.putenv(key, encoded)
            stored[key] = encoded


def pop(name: str) -> str | None:
    """Without the cost of an exception for one that is not set."""
    return os.environ.pop(name) if name.encode() in vars(os.environ)["_data"] else None

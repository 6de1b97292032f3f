"""Between Python's values and the JSON of the native module."""

import dataclasses
import functools
import json
import os
import typing
from collections.abc import Callable, Mapping
from datetime import datetime, timezone
from pathlib import Path
from typing import Any, TypeVar

T = TypeVar("T")
StrPath = str | os.PathLike[str]


def camel(name: str) -> str:
    first, *rest = name.split("_")
    return first + "".join(word.capitalize() for word in rest)


def fields_of(settings: Any) -> dict[str, Any]:
    return {camel(field.name): getattr(settings, field.name) for field in dataclasses.fields(settings)}


def _plain(value: Any) -> Any:
    if isinstance(value, bytes | bytearray | memoryview):
        # As base64 they would pass for text where text is wanted.
        return list(bytes(value))
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if isinstance(value, Mapping):
        return dict(value)
    if dataclasses.is_dataclass(value):
        return fields_of(value)
    raise TypeError(f"a {type(value).__name__} cannot be passed; use JSON's types, bytes, paths or dataclasses")


dump = json.JSONEncoder(default=_plain, allow_nan=False).encode


def load(kind: type[T], view: Any) -> T:
    """Makes a dataclass or a list of them, by its type hints."""
    return typing.cast(T, _loader(typing.cast(Any, kind))(view))


@functools.cache
def _loader(kind: Any) -> Callable[[Any], Any]:
    if typing.get_origin(kind) is list:
        item = _loader(typing.get_args(kind)[0])
        return lambda views: [item(view) for view in views]
    if isinstance(kind, type) and dataclasses.is_dataclass(kind):
        fields = [(camel(name), _loader(hint)) for name, hint in typing.get_type_hints(kind).items()]
        return lambda view: kind(*[field(view.get(key)) for key, field in fields])
    if kind in (Path, Path | None):
        return lambda text: None if text is None else Path(text)
    if kind is datetime:
        return lambda seconds: datetime.fromtimestamp(seconds, timezone.utc)
    return lambda view: view

"""Objects, on stderr, to imports that keep what would have to be new in each call. No snapshot is then made."""

import datetime as dt
import gc
import io
import os
import random
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from types import FrameType
from typing import Any

from .host import PACKAGES
from .patching import replace

# What the rehearsed packages need in turn. Nothing is known of what any other does when it is imported.
_NEEDED = """
    _cyutility certifi charset_normalizer contourpy cycler cython_runtime dateutil defusedxml et_xmlfile fontTools idna
    htmlparser kiwisolver markupsafe mpl_toolkits packaging pyparsing pytz six soupsieve typing_extensions tzdata
    urllib3
"""

_OF_THE_MOMENT = [(time, "time time_ns monotonic perf_counter"), (os, "getcwd getpid")]


def _object(reason: str) -> None:
    print(reason, file=sys.stderr)


def check_remains(other_packages: set[str]) -> None:
    for name in other_packages.difference(_NEEDED.split()):
        if not name.startswith(("_cython_", "_sysconfig")):
            _object(f"{name} is not known")
    for item in gc.get_objects():
        if type(item) is random.Random:
            _object("a generator has been seeded")
        elif type(item) is io.FileIO and not item.closed and item.fileno() > 2:
            _object(f"{item.name} is open")


class _Watched:
    """A function with a check before it. Packages may keep it, so it outlasts the watch, and binds to no class."""

    is_watching = True

    def __init__(self, function: Callable[..., Any], check: Callable[..., None]) -> None:
        self._function, self._check = function, check

    def __call__(self, *args: object, **options: object) -> Any:
        if _Watched.is_watching:
            self._check()
        return self._function(*args, **options)


def _callers() -> Iterator[FrameType]:
    frame: FrameType | None = sys._getframe(1)
    while frame:
        yield frame
        frame = frame.f_back


def _check_moment() -> None:
    """A function may time its own work. What a module's top level learns, it keeps."""
    frame = next((it for it in _callers() if it.f_code.co_filename.startswith(PACKAGES)), None)
    if frame and frame.f_code.co_name == "<module>":
        _object(f"{frame.f_code.co_filename} notes the time or the place")


def _check_chance() -> None:
    """`held.begin` seeds `random` and numpy's generator again. No other secret may be drawn."""
    if not getattr(getattr(sys.modules.get("numpy.random"), "__spec__", None), "_initializing", False):
        _object("random bytes are drawn")


@contextmanager
def _replaced(target: object, name: str, value: object) -> Iterator[None]:
    original = vars(target)[name]
    replace(target, **{name: value})
    yield
    replace(target, **{name: original})


@contextmanager
def watching(environment: dict[str, str], read: dict[str, str | None]) -> Iterator[None]:
    """Also notes in `read` each variable that an import asks for, with its value in `environment`."""
    mapping: Any = type(os.environ)
    get, iterate, now, seeded = mapping.__getitem__, mapping.__iter__, vars(dt.datetime)["now"], random.getstate()

    def noted(self: object, name: str) -> object:
        if any(frame.f_code.co_name == "<module>" for frame in _callers()):
            read[name] = environment.get(name)
        return get(self, name)

    def listed(self: object) -> object:
        _object("all variables are read")
        return iterate(self)

    def dated(cls: type, tz: dt.tzinfo | None = None) -> object:
        _check_moment()
        return now.__get__(None, cls)(tz)

    changes: list[tuple[object, str, object]] = [(mapping, "__getitem__", noted), (mapping, "__iter__", listed)]
    changes += [(dt.datetime, "now", classmethod(dated))]
    changes += [(it, name, _Watched(os.urandom, _check_chance)) for it, name in ((os, "urandom"), (random, "_urandom"))]
    for module, names in _OF_THE_MOMENT:
        changes += [(module, name, _Watched(vars(module)[name], _check_moment)) for name in names.split()]
    with ExitStack() as stack:
        for change in changes:
            stack.enter_context(_replaced(*change))
        yield
    _Watched.is_watching = False
    if random.getstate() != seeded:
        _object("random numbers are drawn")

"""What some modules of well-known packages need around their import, since they do not expect WASI."""

import contextlib
import os
import sys
from collections.abc import Callable, Iterator
from importlib import import_module
from types import ModuleType

from . import fonts, integers
from .patching import do_nothing, replace

Adaptation = Callable[[ModuleType], contextlib.AbstractContextManager[None]]


@contextlib.contextmanager
def _with_empty_ctypes(module: ModuleType) -> Iterator[None]:
    """These import it and do not use it. One that lasted would mislead numpy, which copes without."""
    sys.modules["ctypes"] = ModuleType("ctypes")
    try:
        yield
    finally:
        del sys.modules["ctypes"]


@contextlib.contextmanager
def _matplotlib_settings(module: ModuleType) -> Iterator[None]:
    """Elsewhere in the home folder, its list of fonts would be reported as a result that is about to be lost."""
    os.environ.setdefault("MPLCONFIGDIR", os.path.expanduser("~/.cache/matplotlib"))
    os.environ.setdefault("MPLBACKEND", "agg")
    yield


@contextlib.contextmanager
def _matplotlib_fonts(module: ModuleType) -> Iterator[None]:
    """It would run `fc-list`, and the user would be told to grant that."""
    subprocess = import_module("subprocess")
    check_output = subprocess.check_output
    replace(subprocess, check_output=lambda *args, **kwargs: b"--format" if "--help" in args[0] else b"")
    try:
        yield
    finally:
        replace(subprocess, check_output=check_output)
    fonts.adapt_matplotlib(module)


def _afterwards(adapt: Callable[[ModuleType], None]) -> Adaptation:
    @contextlib.contextmanager
    def adaptation(module: ModuleType) -> Iterator[None]:
        yield
        adapt(module)

    return adaptation


def _as_truststore(module: ModuleType) -> None:
    """It has the system check certificates. Here the host does, for every request."""
    replace(module, SSLContext=import_module("ssl").SSLContext, inject_into_ssl=do_nothing, extract_from_ssl=do_nothing)


_AROUND: dict[str, Adaptation] = {
    "PIL.ImageFont": _afterwards(fonts.adapt_pillow),
    "imageio.core.findlib": _with_empty_ctypes,
    "matplotlib": _matplotlib_settings,
    "matplotlib.font_manager": _matplotlib_fonts,
    "numpy": _afterwards(integers.adapt_numpy),
    "pandas.core.internals.managers": _afterwards(integers.adapt_pandas_managers),
    "pandas.core.interchange.from_dataframe": _with_empty_ctypes,
    "pandas.errors": _with_empty_ctypes,
}
_INSTEAD = {"truststore": _as_truststore}


def has_one_for(name: str) -> bool:
    return name in _AROUND or name in _INSTEAD


def execute(module: ModuleType, run: Callable[[ModuleType], None]) -> None:
    """Does what `run` would, for a module of an installed package."""
    name = module.__name__
    if name in _INSTEAD:
        return _INSTEAD[name](module)
    with _AROUND[name](module):
        run(module)

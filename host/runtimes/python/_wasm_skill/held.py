"""The modules that were imported before the call began. They come to light when the script first imports one.

Until then the interpreter is like any other, so a script's own `yaml.py` is still the one that it gets.
"""

import copy
import os
import random
import sys
import warnings
from importlib.abc import Loader
from importlib.machinery import ModuleSpec, PathFinder
from types import ModuleType
from typing import Any

from . import installs


class Held:
    """`rehearsals` fills this in."""

    modules: dict[str, ModuleType] = {}  # noqa: RUF012
    # Native modules can be initialised only once, so these cannot be imported again in the usual way.
    is_for_good = False
    # The variables that the imports read, and those that they set.
    read: dict[str, str | None] = {}  # noqa: RUF012
    written: dict[str, str] = {}  # noqa: RUF012
    # The filters of warnings that they put before and after the others.
    filters: tuple[list[Any], list[Any]] = [], []


def begin() -> None:
    if Held.modules:
        random.seed()
        if numpy_random := Held.modules.get("numpy.random"):
            numpy_random.seed()


def find_spec(name: str, found: ModuleSpec | None) -> ModuleSpec | None:
    """The held module `name`, if it can stand for what was `found` on `sys.path`."""
    if name not in Held.modules or (found and found.loader and not _is_installed(found)):
        return None
    if not Held.is_for_good and (_changed_variables() or _displaced(name) or installs.may_have_run_pip()):
        Held.modules = {}
        installs.held_folders.clear()
        return None
    spec = copy.copy(Held.modules[name].__spec__)
    if spec:
        spec.loader = _Revealer(Held.modules[name])
    return spec


def set_filters(filters: list[Any]) -> None:
    vars(warnings)["filters"][:] = filters
    vars(warnings)["_filters_mutated"]()


def _is_installed(spec: ModuleSpec) -> bool:
    return str(spec.origin).startswith(installs.ROOT)


def _changed_variables() -> list[str]:
    return [name for name, value in Held.read.items() if os.environ.get(name) != value]


def _displaced(wanted: str) -> set[str]:
    """The other names under which the script has modules of its own."""
    folders = [folder for folder in sys.path if not str(folder).startswith(installs.ROOT)]
    names = [name for name in Held.modules if "." not in name and name != wanted]
    specs = {name: PathFinder.find_spec(name, folders) for name in names}
    return {name for name, it in specs.items() if name in sys.modules or (it and it.loader and not _is_installed(it))}


def _reveal(wanted: str) -> None:
    if changed := _changed_variables():
        advice = "set it before Python starts"
        print(f"wasm-skill: {wanted} was loaded before {', '.join(changed)} was set; {advice}", file=sys.stderr)
    displaced = _displaced(wanted) if Held.is_for_good else set()
    if installs.may_have_run_pip():
        installs.add_pip_installed()
    sys.path.extend([folder for folder in installs.held_folders if folder not in sys.path])
    sys.modules.update(
        {name: module for name, module in Held.modules.items() if name.partition(".")[0] not in displaced}
        if displaced
        else Held.modules
    )
    set_filters([*Held.filters[0], *warnings.filters, *Held.filters[1]])
    os.environ.update({name: value for name, value in Held.written.items() if name not in os.environ})
    Held.modules = {}


class _Revealer(Loader):
    def __init__(self, module: ModuleType) -> None:
        self._module, self._spec = module, module.__spec__

    def create_module(self, spec: ModuleSpec) -> ModuleType:
        return self._module

    def exec_module(self, module: ModuleType) -> None:
        module.__spec__ = self._spec
        if Held.modules:
            _reveal(module.__name__)

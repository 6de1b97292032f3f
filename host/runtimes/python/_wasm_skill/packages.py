"""Asks the host for a package when an import is about to fail."""

import contextlib
import errno
import opcode
import os
import sys
from collections.abc import Sequence
from importlib.machinery import ModuleSpec, PathFinder
from types import CodeType, FrameType, ModuleType

from . import causes, held, host, installs, linked, stdlib
from .installs import ROOT, skill_folders

_NOT_THE_PROGRAM = (stdlib.ROOT + "/", "<frozen ", os.path.dirname(__file__) + "/")
_IMPORT_MACHINERY = ("<frozen ", *(f"{stdlib.ROOT}/{name}" for name in ("importlib/", "runpy.py")))
_IMPORT_NAME = opcode.opmap["IMPORT_NAME"]

# Well-known packages that a library imports only for a feature that the script has asked it for.
_WANTED_BY = {
    "bs4": {"lxml"},
    "openpyxl": {"PIL"},
    "pandas": {"bs4", "jinja2", "lxml", "matplotlib", "openpyxl", "tabulate", "xlrd", "xlsxwriter"},
    "pypdf": {"PIL", "cryptography"},
}

# Folders that native Python would search, and that the host keeps this skill from.
passed_over: list[str] = []


def note_passed_over(name: str) -> None:
    """Has the host tell the user if one of those folders holds the module `name`."""
    for folder in passed_over:
        if folder in sys.path:
            continue
        base = os.path.join(folder, name)
        found = [file for file in (f"{base}.py", f"{base}.pyc") if os.path.isfile(file)]
        with contextlib.suppress(OSError):
            # Most folders that share a module's name hold only data.
            if any(entry.endswith((".py", ".pyc")) for entry in os.listdir(base)):
                found.append(base)
        for path in found:
            host.ask("passed-over", os.fsencode(path))


def _importers() -> list[FrameType]:
    """The frames that led to this import, innermost first."""
    frames = []
    frame: FrameType | None = sys._getframe(2)
    while frame:
        if not frame.f_code.co_filename.startswith((*_IMPORT_MACHINERY, _NOT_THE_PROGRAM[-1])):
            frames.append(frame)
        frame = frame.f_back
    return frames


def _imported_by(frames: Sequence[FrameType]) -> list[str]:
    """The top-level names in the import statements of the program's running code, which the host resolves together."""
    names: set[str] = set()
    running = {frame.f_code for frame in frames}
    unread = [code for code in running if not code.co_filename.startswith((ROOT, *_NOT_THE_PROGRAM))]
    while unread:
        code = unread.pop()
        unread += [inner for inner in code.co_consts if isinstance(inner, CodeType)]
        instructions, extended = code.co_code, 0
        for operation, argument in zip(instructions[::2], instructions[1::2], strict=True):
            if operation == _IMPORT_NAME:
                names.add(code.co_names[extended | argument].partition(".")[0])
            extended = (extended | argument) << 8 if operation == opcode.EXTENDED_ARG else 0
    return sorted(names - sys.stdlib_module_names - sys.modules.keys())


def _is_coming(name: str, frames: Sequence[FrameType]) -> bool:
    """A library looks for numpy once, when it is imported. It must find it even if the script imports that later."""
    return name == "numpy" and not {"matplotlib", "numpy", "pandas", "seaborn"}.isdisjoint(_imported_by(frames))


def _is_compiled(name: str, folders: Sequence[str]) -> bool:
    prefix = name.rpartition(".")[2] + "."
    return any(
        entry.startswith(prefix) and entry.endswith(".so")
        for folder in folders
        if folder.startswith(ROOT) and os.path.isdir(folder)
        for entry in os.listdir(folder)
    )


def _why_not_native(name: str) -> str:
    package = name.partition(".")[0]
    if linked.is_elsewhere(name):
        return f"nothing in the script showed that it needs `{package}`: add `import {package}` to it"
    return f"`{name}` is native code, which cannot run in the sandbox"


class _LastResort:
    """The last finder in `sys.meta_path`, so it sees only the imports that nothing else could satisfy."""

    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        frames = _importers()
        importer = frames[0].f_code.co_filename if frames else ""
        if importer.startswith(_NOT_THE_PROGRAM):
            return None
        if name in sys.stdlib_module_names:
            self._blame(name, frames, f"`{name}` is a part of the standard library that Python for WASI lacks")
        elif _is_compiled(name, sys.path if path is None else path):
            self._blame(name, frames, _why_not_native(name))
        # A package arrives with all that it needs. What else it tries to import is optional.
        elif path is None and importer.startswith(ROOT):
            library = str(frames[0].f_globals.get("__name__")).partition(".")[0]
            if not linked.is_elsewhere(name) and (name in _WANTED_BY.get(library, ()) or _is_coming(name, frames)):
                return self.fetch_module(name, by_name_only=True)
        elif path is None and not linked.is_importing(sys._getframe(1)):
            # Instructions assume that the skill's folder is the working directory, and so on the path.
            own = PathFinder.find_spec(name, skill_folders())
            return self.fetch_module(name, by_name_only=bool(own)) or own
        return None

    def fetch_module(self, name: str, by_name_only: bool = False) -> ModuleSpec | None:
        installs.add_pip_installed()
        if (spec := PathFinder.find_spec(name)) and (spec.loader or not by_name_only):
            return spec
        try:
            installs.for_import(name, by_name_only, _imported_by(_importers()))
        except PermissionError:
            pass  # The host tells of a refusal itself.
        except OSError as error:
            causes.modules[name] = str(error.strerror)
            if error.errno == errno.EIO:
                causes.worth_telling.add(name)
        return PathFinder.find_spec(name)

    def _blame(self, name: str, frames: list[FrameType], cause: str) -> None:
        """Charges a package's failed import to the module that the script asked for, which may yet do without it."""
        inside = [
            frame.f_globals.get("__name__", name) for frame in frames if frame.f_code.co_filename.startswith(ROOT)
        ]
        causes.modules[inside[-1] if inside else name] = cause
        causes.worth_telling.update(inside[-1:])


def _is_matplotlib_s(spec: ModuleSpec) -> bool:
    return spec.name == "mpl_toolkits" and any(it.startswith(ROOT) for it in spec.submodule_search_locations or ())


class _PathFinder(PathFinder):
    """An installed package comes before a mere folder of its name, such as `markdown`. So does one not yet fetched."""

    @classmethod
    def find_spec(cls, name: str, path: Sequence[str] | None = None, target: object = None) -> ModuleSpec | None:
        if path is None:
            note_passed_over(name)
        spec = PathFinder.find_spec(name, path)
        if path is None and (held_spec := held.find_spec(name, spec)):
            return held_spec
        is_mere_folder = spec and not spec.loader and path is None and not _is_matplotlib_s(spec)
        return last_resort.fetch_module(name, by_name_only=True) if is_mere_folder else spec


last_resort = _LastResort()


def install() -> None:
    sys.meta_path[sys.meta_path.index(PathFinder)] = _PathFinder
    sys.meta_path.append(last_resort)

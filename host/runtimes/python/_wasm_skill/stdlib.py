"""Keeps the standard library in the snapshot, because its files can be read only while the component is built."""

import marshal
import os
import sys
import zlib
from collections.abc import Iterator
from importlib.abc import InspectLoader
from importlib.machinery import ModuleSpec
from importlib.util import decode_source
from types import CodeType, ModuleType
from typing import NamedTuple

# Where the library is at build time. The same name stands for it in `sys.path`, `__file__` and tracebacks.
ROOT = "/python"

_STAND_INS = {
    "_multiprocessing": "_multiprocessing.py",
    "fcntl": "fcntl.py",
    "grp": "grp.py",
    "mmap": "mmap.py",
    "multiprocessing.pool": "pool.py",
    "multiprocessing.popen_forkserver": "popen.py",
    "multiprocessing.popen_fork": "popen.py",
    "multiprocessing.popen_spawn_posix": "popen.py",
    "multiprocessing.queues": "queues.py",
    "pip": "pip.py",
    "pwd": "pwd.py",
    "ssl": "ssl.py",
    "venv": "venv.py",
}

# Each needs a C module, a terminal or a display that WASI lacks, or is only of use with one that does.
_LEFT_OUT = {
    *("ctypes", "curses", "pty", "tty", "tkinter", "turtle", "turtledemo", "idlelib"),
    *("ensurepip", "venv", "pydoc_data", "antigravity"),
}


class _Module(NamedTuple):
    path: str
    bytecode: bytes
    compressed_source: bytes


_modules: dict[str, _Module] = {}


class _Folder(InspectLoader):
    """Finds and loads the modules of one folder of the library."""

    def __init__(self, path: str) -> None:
        if path != ROOT and not path.startswith(ROOT + "/"):
            raise ImportError("not a folder of the standard library")
        self.path = path

    def find_spec(self, name: str, target: ModuleType | None = None) -> ModuleSpec | None:
        if name not in _modules:
            return None
        spec = ModuleSpec(name, self, origin=_modules[name].path)
        spec.has_location = True
        if self.is_package(name):
            spec.submodule_search_locations = [os.path.dirname(_modules[name].path)]
        return spec

    def is_package(self, fullname: str) -> bool:
        return _modules[fullname].path.endswith("/__init__.py")

    def get_code(self, fullname: str) -> CodeType:
        code: CodeType = marshal.loads(_modules[fullname].bytecode)
        return code

    def get_source(self, fullname: str) -> str:
        return decode_source(zlib.decompress(_modules[fullname].compressed_source))


def _sources(folder: str, prefix: str) -> Iterator[tuple[str, str]]:
    """The name and path of each module below `folder`."""
    for entry in os.scandir(folder):
        name = prefix + entry.name.removesuffix(".py")
        if name in _LEFT_OUT:
            continue
        if entry.name.endswith(".py"):
            yield name.removesuffix(".__init__"), entry.path
        elif os.path.isfile(f"{entry.path}/__init__.py"):
            yield from _sources(entry.path, f"{name}.")


def _add(name: str, file: str, path: str) -> None:
    with open(file, "rb") as opened:
        source = opened.read()
    code = compile(source, path, "exec", dont_inherit=True)
    _modules[name] = _Module(path, marshal.dumps(code), zlib.compress(source))


def bundle() -> None:
    """Compiles the whole library into memory, and imports from there from now on."""
    for name, path in _sources(ROOT, ""):
        _add(name, path, path)
    for name, file in _STAND_INS.items():
        _add(name, f"{os.path.dirname(__file__)}/stand_ins/{file}", f"{ROOT}/{name.replace('.', '/')}.py")
    sys.path_hooks.insert(0, _Folder)
    sys.path_importer_cache.clear()
    # Tracebacks get source lines from a module's loader, so modules that are already loaded need the new one.
    for module in list(sys.modules.values()):
        spec = getattr(module, "__spec__", None)
        if spec and spec.name in _modules and spec.origin == _modules[spec.name].path:
            module.__loader__ = spec.loader = _Folder(ROOT)

"""The native modules that are linked into this interpreter. They are found by name, and no file is read."""

import os
import sys
from collections.abc import Sequence
from importlib.machinery import ExtensionFileLoader, ModuleSpec
from types import FrameType, ModuleType

from .host import PACKAGES

# The builder shows its second `--python-path` here, and `dlopen` knows each module by that path ever after.
_FOLDER = "/1"
_SUFFIX = ".cpython-314-wasm32-wasi.so"

# A module of each package that not every flavour of the interpreter has, by the package's top-level name.
_SIGNS = {
    "PIL": "PIL._imaging",
    "cryptography": "cryptography.hazmat.bindings._rust",
    "lxml": "lxml.etree",
    "matplotlib": "matplotlib.ft2font",
    "numpy": "numpy._core._multiarray_umath",
    "pandas": "pandas._libs.lib",
    "pydantic_core": "pydantic_core._pydantic_core",
    "regex": "regex._regex",
    "rpds": "rpds.rpds",
}

_modules: set[str] = set()


def is_elsewhere(module: str) -> bool:
    """Whether `module` belongs to a package that only a larger flavour can run."""
    sign = _SIGNS.get(module.partition(".")[0])
    return sign is not None and sign not in _modules


def has_packages() -> bool:
    return not is_elsewhere("lxml")


class _Loader(ExtensionFileLoader):
    """Compiled code has no frames, so its imports would pass for those of the script. This one's frame marks them."""

    def exec_module(self, module: ModuleType) -> None:
        super().exec_module(module)


def is_importing(frame: FrameType | None) -> bool:
    """Whether the import that `frame` is part of comes from a native module."""
    while frame and frame.f_code.co_filename.startswith("<frozen "):
        frame = frame.f_back
    return frame is not None and frame.f_code is _Loader.exec_module.__code__


class _Finder:
    @staticmethod
    def find_spec(name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        # The host installs only the versions that fit. A copy from anywhere else may be of any.
        if name not in _modules or (path is not None and not any(folder.startswith(PACKAGES) for folder in path)):
            return None
        file = f"{_FOLDER}/{name}{_SUFFIX}"
        spec = ModuleSpec(name, _Loader(name, file), origin=file)
        spec.has_location = True
        return spec


def install() -> None:
    _modules.update(entry.removesuffix(_SUFFIX) for entry in os.listdir(_FOLDER))
    sys.meta_path.insert(0, _Finder)

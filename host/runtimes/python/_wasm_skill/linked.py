"""The native modules that are linked into this interpreter. They are found by name, and no file is read."""

import os
import sys
from collections.abc import Sequence
from importlib.machinery import ExtensionFileLoader, ModuleSpec
from types import ModuleType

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


class _Finder:
    @staticmethod
    def find_spec(name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        # The host installs only the versions that fit. A copy from anywhere else may be of any.
        if name not in _modules or (path is not None and not any(folder.startswith(PACKAGES) for folder in path)):
            return None
        file = f"{_FOLDER}/{name}{_SUFFIX}"
        spec = ModuleSpec(name, ExtensionFileLoader(name, file), origin=file)
        spec.has_location = True
        return spec


def install() -> None:
    _modules.update(entry.removesuffix(_SUFFIX) for entry in os.listdir(_FOLDER))
    sys.meta_path.insert(0, _Finder)

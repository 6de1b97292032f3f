"""Gets the bytecode of skills and packages from the host's cache.

No script can write to that cache. The host fills it by running `compile_stdin` in an instance of its own, and files
the result under a hash of the source.
"""

import _imp
import contextlib
import io
import marshal
import sys
import warnings
from importlib.machinery import FileFinder, SourceFileLoader, SourcelessFileLoader
from types import CodeType

from . import host, packages

# The command line that the host starts the compiler with: `COMPILER` in `host/src/runtime/python/bytecode.rs`.
COMPILER = "compile-stdin"

# Below this many bytes, compiling is quicker than asking.
_WORTH_CACHING = 400

# Where source is worth caching. Files in the workspace change too often.
lasting_folders = [packages.ROOT]


def compile_stdin() -> int:
    warnings.simplefilter("ignore")
    try:
        code = compile(io.FileIO(0, closefd=False).readall(), "<cached>", "exec", dont_inherit=True)
    except SyntaxError, ValueError, RecursionError, MemoryError:
        # The guest that asked compiles the source itself, and so gets the error with the right path.
        return 1
    with open(1, "wb", closefd=False) as stdout:
        stdout.write(marshal.dumps(code))
    return 0


def load(source: bytes, path: str, optimize: int = 0) -> CodeType:
    """Compiles `source`, or finds it compiled."""
    if path.startswith(tuple(lasting_folders)) and not optimize and len(source) >= _WORTH_CACHING:
        with contextlib.suppress(OSError, EOFError, ValueError):
            code: CodeType = marshal.loads(host.ask("bytecode", source))
            vars(_imp)["_fix_co_filename"](code, path)
            return code
    return compile(source, path, "exec", dont_inherit=True, optimize=optimize)


class _CachingLoader(SourceFileLoader):
    def get_code(self, fullname: str) -> CodeType:
        path = self.get_filename(fullname)
        return load(self.get_data(path), path)


def install() -> None:
    # There is no loader for `.so` files, so a package with optional native parts falls back on its Python code.
    sys.path_hooks[-1] = FileFinder.path_hook((_CachingLoader, [".py"]), (SourcelessFileLoader, [".pyc"]))
    sys.path_importer_cache.clear()

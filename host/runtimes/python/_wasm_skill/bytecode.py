"""Gets the compiled code of skills and packages from the host's cache: modules, dataclasses and patterns.

No script can write to that cache. The host fills it by running `compile_stdin` in an instance of its own, and files
the result under a hash of the source.
"""

import _imp
import ast
import contextlib
import dataclasses
import io
import marshal
import os
import re
import sys
import warnings
from importlib.machinery import FileFinder, SourceFileLoader, SourcelessFileLoader
from types import CodeType, FrameType, ModuleType, SimpleNamespace
from typing import Any

from . import adaptations, host, installs, stdlib
from .patching import replace

# The command line that the host starts the compiler with: `COMPILER` in `host/src/languages/python/bytecode.rs`.
COMPILER = "compile-stdin"

# Starts a request for a regular expression. No Python source has a NUL.
_PATTERN = b"\0"

# Below these lengths, compiling is quicker than asking.
_WORTH_CACHING = 400
_PATTERN_WORTH_CACHING = 16

# Where source is worth caching. Files in the workspace change too often.
lasting_folders = [installs.ROOT]

_patterns = vars(re)["_compiler"]
_compile_pattern, _engine = _patterns.compile, _patterns._sre


def compile_stdin() -> int:
    source = io.FileIO(0, closefd=False).readall()
    try:
        code = _pattern_code(source[1:]) if source.startswith(_PATTERN) else _module_code(source)
    except SyntaxError, ValueError, RecursionError, MemoryError, re.PatternError, Warning:
        # The guest that asked compiles the source itself, and so gets the error with the right path.
        return 1
    with open(1, "wb", closefd=False) as stdout:
        stdout.write(marshal.dumps(code))
    return 0


def _module_code(source: bytes) -> CodeType:
    warnings.simplefilter("ignore")
    return compile(source, "<cached>", "exec", dont_inherit=True)


def _pattern_code(request: bytes) -> Any:
    """What `re` would hand to its engine, after the pattern itself."""

    def keep(_: object, flags: int, code: list[int], *groups: object) -> tuple[object, ...]:
        return int(flags), list(map(int, code)), *groups

    warnings.simplefilter("error")
    replace(_patterns, _sre=SimpleNamespace(**vars(_engine) | {"compile": keep}))
    return _compile_pattern(*ast.literal_eval(request.decode()))


def _is_lasting(path: object) -> bool:
    return isinstance(path, str) and path.startswith(tuple(lasting_folders))


def _cached(request: bytes, topic: str = "bytecode") -> Any:
    with contextlib.suppress(OSError, EOFError, ValueError):
        return marshal.loads(host.ask(topic, request))
    return None


def load(source: bytes, path: str, optimize: int = 0) -> CodeType:
    """Compiles `source`, or finds it compiled."""
    if _is_lasting(path) and not optimize and len(source) >= _WORTH_CACHING and not source.startswith(_PATTERN):
        code: CodeType | None = _cached(source)
        if code:
            vars(_imp)["_fix_co_filename"](code, path)
            return code
    return compile(source, path, "exec", dont_inherit=True, optimize=optimize)


def _load_pattern(pattern: Any, flags: int = 0) -> Any:
    """Only a literal is cached: any other pattern may hold the user's data, or be new each time."""
    if type(pattern) in (str, bytes) and len(pattern) >= _PATTERN_WORTH_CACHING and not flags & re.DEBUG.value:
        caller: FrameType | None = sys._getframe(1)
        while caller and caller.f_code.co_filename.startswith(f"{stdlib.ROOT}/re/"):
            caller = caller.f_back
        if caller and _is_lasting(caller.f_code.co_filename) and any(it is pattern for it in caller.f_code.co_consts):
            if code := _cached(_PATTERN + ascii((pattern, int(flags))).encode()):
                return _engine.compile(pattern, *code)
    return _compile_pattern(pattern, flags)


def _define_methods(source: str, module: dict[str, Any], into: dict[str, Any]) -> None:
    """Runs the source that `dataclasses` writes for a class."""
    code = _cached(source.encode()) if _is_lasting(module.get("__file__")) else None
    if code:
        vars(_imp)["_fix_co_filename"](code, "<string>")
    exec(code or source, module, into)  # noqa: S102


class _CachingLoader(SourceFileLoader):
    def get_code(self, fullname: str) -> CodeType:
        path = self.get_filename(fullname)
        # The host reads a package's file itself, and then does not count compiling it against the time limit.
        code: CodeType | None = (
            _cached(os.fsencode(path), "package-bytecode") if path.startswith(installs.ROOT) else None
        )
        if code:
            vars(_imp)["_fix_co_filename"](code, path)
        return code or load(self.get_data(path), path)


class _PackageLoader(_CachingLoader):
    def exec_module(self, module: ModuleType) -> None:
        adaptations.execute(module, super().exec_module)


def _loader(name: str, path: str) -> SourceFileLoader:
    # Any other would put frames of ours between a warning and the import that caused it.
    is_adapted = path.startswith(installs.ROOT) and adaptations.has_one_for(name)
    return (_PackageLoader if is_adapted else _CachingLoader)(name, path)


def install() -> None:
    # There is no loader for `.so` files, so a package with optional native parts falls back on its Python code.
    loaders: Any = (_loader, [".py"]), (SourcelessFileLoader, [".pyc"])
    sys.path_hooks[-1] = FileFinder.path_hook(*loaders)
    sys.path_importer_cache.clear()
    replace(_patterns, compile=_load_pattern)
    replace(dataclasses, exec=_define_methods)

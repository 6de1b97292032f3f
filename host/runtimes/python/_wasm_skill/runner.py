"""One call: turns the snapshot into a freshly started `python3`, and runs the program."""

import builtins
import io
import linecache
import os
import pkgutil
import runpy
import sys
import time
import warnings
from importlib.machinery import SourceFileLoader
from types import ModuleType

from . import (
    bytecode,
    command_line,
    descriptors,
    held,
    host,
    installs,
    packages,
    rehearsals,
    shutdown,
    stdlib,
    system,
    variables,
    zones,
)
from .command_line import CommandLine
from .patching import replace

# What native Python has loaded before it reads a script. A script's own modules never take these names.
_LOADED_AT_START = {"abc", "codecs", "encodings", "genericpath", "io", "os", "posixpath", "site", "stat", "zipimport"}

_REFUSED = 126
_HOST_FAILURE = 125


def interpret(args: list[str], env: list[tuple[str, str]], cwd: str) -> int:
    if args == [bytecode.COMPILER]:
        return bytecode.compile_stdin()
    host.is_there = True
    args = list(map(host.from_shell, args))
    variables.take(env)
    if args[0] == rehearsals.COMMAND:
        _open_stdio(unbuffered=True)
        return shutdown.status_of(lambda: rehearsals.run(args[1].split(":"), args[2].split()))
    try:
        line = command_line.parse(args[1:])
    except ValueError as error:
        os.write(2, f"{error}\n{command_line.USAGE}\n".encode())
        return 2
    _open_stdio(unbuffered="u" in line.flags or bool(os.environ.get("PYTHONUNBUFFERED")))
    sys.orig_argv = args
    return shutdown.run_to_exit(lambda: _start(line, cwd))


def _open_stdio(unbuffered: bool) -> None:
    # Whole lines go out at once even into a pipe, so that a script that hits a limit has shown how far it got.
    for fd, name in enumerate(("stdin", "stdout", "stderr")):
        raw = io.FileIO(fd, "w" if fd else "r", closefd=False)
        raw.name = f"<{name}>"
        buffer = io.BufferedReader(raw, 8192) if fd == 0 else raw if unbuffered else io.BufferedWriter(raw, 8192)
        errors = "backslashreplace" if fd == 2 else "surrogateescape"
        stream = io.TextIOWrapper(buffer, "utf-8", errors, "\n", line_buffering=fd > 0, write_through=unbuffered)
        vars(stream)["mode"] = "w" if fd else "r"
        vars(sys)[name] = vars(sys)[f"__{name}__"] = stream


def _start(line: CommandLine, cwd: str) -> None:
    if "V" in line.flags or "h" in line.flags:
        print(command_line.USAGE if "h" in line.flags else f"Python {sys.version.split()[0]}")
        return
    os.chdir(cwd)
    descriptors.inherit()
    system.pick_process_id()
    sys.executable = host.which("python3") or "python3"
    sys.argv = [line.target, *line.args]
    del sys.modules["app"]
    main = sys.modules["__main__"] = ModuleType("__main__")
    replace(main, __builtins__=builtins)
    replace(sys.modules["logging"], _startTime=time.time_ns())
    zones.tzset()
    held.begin()
    if skill := host.skill_dir():
        bytecode.lasting_folders.append(skill + "/")

    settings = {} if "E" in line.flags or "I" in line.flags else os.environ
    sys.warnoptions = [*filter(None, settings.get("PYTHONWARNINGS", "").split(",")), *line.warnings]
    vars(warnings)["_processoptions"](sys.warnoptions)
    sys.path[:] = [stdlib.ROOT]
    for folder in reversed(settings.get("PYTHONPATH", "").split(":")):
        if folder:
            _search_first(os.path.abspath(folder))
    installs.begin(None if line.target.startswith("-") else os.path.abspath(line.target))
    if line.target in ("-m", "-c"):
        _require(line.requirements)
    _run(line, main)


def _run(line: CommandLine, main: ModuleType) -> None:
    safe_path = "P" in line.flags or "I" in line.flags
    optimize = min(line.flags.count("O"), 2)
    run_module = vars(runpy)["_run_module_as_main"]
    if line.target in ("-m", "-c", "-") and not safe_path:
        _search_first(_home_of(line.operand) if line.target == "-m" else "")
    if line.target == "-m":
        run_module(line.operand)
        return
    if line.target == "-c":
        code = compile(line.operand, "<string>", "exec", dont_inherit=True, optimize=optimize)
        vars(linecache)["_register_code"](code, line.operand, "<string>")
        exec(code, vars(main))  # noqa: S102
        return
    if line.target == "-":
        path, source = "<stdin>", sys.stdin.buffer.read()
    else:
        path = os.path.join(os.getcwd(), line.target)
        if not path.endswith(".py") and pkgutil.get_importer(path):
            _search_first(path)
            if os.path.abspath(path) in packages.passed_over:
                # The command line spells this one out.
                packages.passed_over.remove(os.path.abspath(path))
                sys.path.insert(0, path)
            _require(line.requirements)
            run_module("__main__", alter_argv=False)
            return
        source = _read_script(path)
        if not safe_path:
            _search_first(os.path.dirname(os.path.realpath(path) if os.path.islink(path) else os.path.normpath(path)))
        main.__loader__ = SourceFileLoader("__main__", path)
    replace(main, __file__=path, __cached__=None)
    _require(line.requirements, source)
    exec(bytecode.load(source, path, optimize), vars(main))  # noqa: S102


def _home_of(module: str) -> str:
    """Where `-m` looks first: in the skill if the module is its own, as a workspace's file never displaces that."""
    stem = module.replace(".", "/")
    for folder in installs.skill_folders():
        if os.path.isfile(f"{folder}/{stem}.py") or os.path.isfile(f"{folder}/{stem}/__main__.py"):
            return folder
    return os.getcwd()


def _read_script(path: str) -> bytes:
    try:
        with io.FileIO(path) as file:
            return file.readall()
    except OSError as error:
        print(f"python3: can't open file {path!r}: [Errno {error.errno}] {error.strerror}", file=sys.stderr)
        raise SystemExit(2) from None


def _require(requirements: list[str], source: bytes = b"") -> None:
    """As with `uv run`, a program does not start without the packages that it is declared to need."""
    try:
        installs.for_start(requirements, source)
    except OSError as error:
        print(f"wasm-skill: {error.strerror}", file=sys.stderr)
        raise SystemExit(_REFUSED if isinstance(error, PermissionError) else _HOST_FAILURE) from None


def _search_first(folder: str) -> None:
    """Puts `folder` at the front of `sys.path`, and forgets preloaded modules that its files would hide natively.

    For a skill with grants, a folder that other skills can write is passed over.
    """
    verdict, *entries = host.ask("search", os.fsencode(os.path.abspath(folder))).decode().split("\n")
    if verdict != "unguarded":
        # An empty entry would follow the script into any other folder.
        folder = os.path.abspath(folder)
    (packages.passed_over if verdict == "shared" else sys.path).insert(0, folder)
    for entry in entries:
        name = entry.removesuffix(".py")
        if name not in sys.modules or name in _LOADED_AT_START or name not in sys.stdlib_module_names:
            continue
        if name not in sys.builtin_module_names and (
            name != entry or os.path.isfile(os.path.join(folder, name, "__init__.py"))
        ):
            if verdict == "shared":
                packages.note_passed_over(name)
                continue
            for loaded in [loaded for loaded in sys.modules if loaded.partition(".")[0] == name]:
                del sys.modules[loaded]

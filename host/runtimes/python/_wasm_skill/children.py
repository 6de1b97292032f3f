"""`subprocess`, `os.system` and `shutil.which`, over the sandbox's own commands.

A child runs from start to end in one step: at once, or, if it reads from a pipe, as soon as its input is complete
or its result is wanted.
"""

import contextlib
import errno
import io
import itertools
import os
import shutil
import subprocess
import sys
from collections.abc import Callable, Mapping
from subprocess import DEVNULL, PIPE, STDOUT
from types import GenericAlias
from typing import Any, NoReturn, Self

from . import causes, host, installs, shutdown, stdlib
from .patching import replace

_which_file = shutil.which
_process_ids = itertools.count(1000)


class _ToChild(io.RawIOBase):
    def __init__(self, run: Callable[[], object]) -> None:
        self.content = bytearray()
        self.run = run

    def writable(self) -> bool:
        return True

    def write(self, data: Any) -> int:
        self.content += data
        return len(data)

    def close(self) -> None:
        super().close()
        self.run()


class _FromChild(io.RawIOBase):
    def __init__(self, run: Callable[[], object]) -> None:
        self.content = io.BytesIO()
        self.run = run

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        self.run()
        return self.content.readinto(buffer)


def _descriptor(stream: Any) -> int:
    return stream if isinstance(stream, int) else int(stream.fileno())


def _read_input(source: Any) -> bytes | None:
    if source is None or source in (0, sys.__stdin__):
        return None
    if source == DEVNULL:
        return b""
    if isinstance(source, int):
        return io.FileIO(source, closefd=False).readall()
    return bytes(getattr(source, "buffer", source).read())


def _route(destination: Any, own_descriptor: int) -> str:
    if destination is None or _descriptor(destination) == own_descriptor:
        return "INHERIT"
    return "MERGE" if destination == STDOUT else "CAPTURE"


class Popen:
    """Takes the arguments of `subprocess.Popen`. Those about sessions, signals and descriptors have no meaning here."""

    __class_getitem__: Any = classmethod(GenericAlias)

    def __init__(
        self,
        args: Any,
        bufsize: int = -1,
        executable: Any = None,
        stdin: Any = None,
        stdout: Any = None,
        stderr: Any = None,
        *unused: object,
        shell: bool = False,
        cwd: Any = None,
        env: Mapping[Any, Any] | None = None,
        universal_newlines: bool | None = None,
        text: bool | None = None,
        encoding: str | None = None,
        errors: str | None = None,
        **ignored: object,
    ) -> None:
        self.args = args
        self.pid = next(_process_ids)
        self.returncode: int | None = None
        self._argv = [os.fsdecode(arg) for arg in ([args] if isinstance(args, str | bytes | os.PathLike) else args)]
        if shell:
            self._argv[:0] = ["sh", "-c"]
        if executable:
            self._argv[0] = os.fsdecode(executable)
        self._env = {os.fsdecode(k): os.fsdecode(v) for k, v in (os.environ if env is None else env).items()}
        self._env |= installs.environment()
        self._cwd = os.path.abspath(os.fsdecode(cwd or "."))
        if not os.path.isdir(self._cwd):
            raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), cwd)
        self._destinations = stdout, stderr
        self._pipes = _FromChild(self.wait), _FromChild(self.wait)
        self._input = _ToChild(self.wait) if stdin == PIPE else _read_input(stdin)

        def pipe(buffer: Any) -> Any:
            is_text = text or universal_newlines or encoding or errors
            return io.TextIOWrapper(buffer, encoding or "utf-8", errors) if is_text else buffer

        self.stdin = pipe(io.BufferedWriter(self._input)) if isinstance(self._input, _ToChild) else None
        self.stdout = pipe(io.BufferedReader(self._pipes[0])) if stdout == PIPE else None
        self.stderr = pipe(io.BufferedReader(self._pipes[1])) if stderr == PIPE else None
        if not self.stdin or not ("/" in self._argv[0] or host.which(self._argv[0])):
            self.wait()

    def wait(self, timeout: float | None = None) -> int:
        if self.returncode is not None:
            return self.returncode
        # This stays if the child cannot start, so that no second attempt is made.
        self.returncode = 127
        for stream in (self.stdin, sys.stdout, sys.stderr):
            with contextlib.suppress(AttributeError, ValueError):
                stream.flush()  # type: ignore[union-attr]
        stdin = bytes(self._input.content) if isinstance(self._input, _ToChild) else self._input
        routes = _route(self._destinations[0], 1), _route(self._destinations[1], 2)
        try:
            status, *outputs = host.run(self._argv, self._env, self._cwd, stdin, *routes)
        except OSError as error:
            error.filename = self._argv[0]
            if isinstance(error, FileNotFoundError):
                causes.programs[self._argv[0]] = str(error.strerror)
            raise
        for output, destination, pipe in zip(outputs, self._destinations, self._pipes, strict=True):
            if destination == PIPE:
                pipe.content = io.BytesIO(output)
            elif output and destination != DEVNULL:
                with open(_descriptor(destination), "wb", closefd=False) as file:
                    file.write(output)
        self.returncode = status
        return status

    def poll(self) -> int | None:
        return self.returncode

    def communicate(self, input: Any = None, timeout: float | None = None) -> tuple[Any, Any]:
        if self.stdin and input:
            self.stdin.write(input)
        self.wait()
        return self.stdout and self.stdout.read(), self.stderr and self.stderr.read()

    def send_signal(self, number: int) -> None:
        if self.returncode is None:
            self.returncode = -number

    def terminate(self) -> None:
        self.send_signal(15)

    def kill(self) -> None:
        self.send_signal(9)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.wait()


def _system(command: Any) -> int:
    return Popen(command, shell=True).wait() << 8


def _exec(program: Any, args: list[Any], env: Mapping[Any, Any] | None = None) -> NoReturn:
    shutdown.exit_now(Popen(args, executable=program, env=env).wait())


def _which(cmd: Any, mode: int = os.F_OK | os.X_OK, path: Any = None) -> Any:
    name = os.fsdecode(cmd)
    if "/" in name:
        return host.which(name) or _which_file(cmd, mode, path)
    # Packages and the standard library look for helpers that they can do without.
    is_script = not sys._getframe(1).f_code.co_filename.startswith((installs.ROOT, stdlib.ROOT + "/"))
    if not (found := host.which(name)) and is_script:
        causes.programs[name] = f"{name} is a host program, not one of the sandbox's commands"
    return found


def install() -> None:
    replace(subprocess, Popen=Popen)
    replace(shutil, which=_which)
    replace(os, system=_system, execv=_exec, execve=_exec, execvp=_exec, execvpe=_exec)
    replace(os, **dict.fromkeys(("WEXITSTATUS", "waitstatus_to_exitcode"), lambda status: status >> 8))
    replace(os, WIFEXITED=lambda status: True, WIFSIGNALED=lambda status: False)

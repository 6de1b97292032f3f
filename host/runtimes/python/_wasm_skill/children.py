"""`subprocess` and the functions of `os` for children, over the host's. The standard library does all the rest."""

import contextlib
import errno
import io
import os
import posix
import shutil
import signal
import subprocess
import sys
import time
import warnings
from collections.abc import Mapping
from types import SimpleNamespace
from typing import Any, NoReturn

from . import causes, descriptors, host, installs, shutdown, stdlib, waiting
from .patching import do_nothing, replace

_which_file = shutil.which
_kill_self = os.kill
_WNOHANG = 1
# Those that end no process.
_HARMLESS = {0, signal.SIGCHLD, signal.SIGCONT, signal.SIGURG, signal.SIGWINCH}

# The children that nobody has waited for yet.
running: set[int] = set()


def spawn(argv: list[Any], env: Mapping[Any, Any] | None, cwd: Any, fds: Mapping[int, int]) -> int:
    """`fds` has each number that the child gets, with ours for it."""
    words = [os.fsdecode(word) for word in argv]
    variables = {os.fsdecode(name): os.fsdecode(value) for name, value in (os.environ if env is None else env).items()}
    if any("\0" in text for text in (*words, *variables, *variables.values())):
        raise ValueError("embedded null byte")
    if any("=" in name[1:] for name in variables):
        raise ValueError("illegal environment variable name")
    folder = os.path.abspath(os.fsdecode(cwd or "."))
    if not os.path.isdir(folder):
        code = errno.ENOTDIR if os.path.exists(folder) else errno.ENOENT
        raise OSError(code, os.strerror(code), cwd)
    for stream in (sys.stdout, sys.stderr):
        with contextlib.suppress(AttributeError, ValueError, OSError):
            stream.flush()
    descriptors.catch_up()
    with contextlib.ExitStack() as stack:
        numbers = [(theirs, stack.enter_context(descriptors.on_host(ours))) for theirs, ours in fds.items()]
        try:
            pid = host.spawn(words, variables | installs.environment(), folder, numbers)
        except OSError as error:
            error.filename = argv[0]
            if isinstance(error, FileNotFoundError):
                causes.programs[words[0]] = str(error.strerror)
            raise
    running.add(pid)
    return pid


def _execute_child(self: Any, *given: Any) -> None:
    args, executable, preexec_fn, _, pass_fds, cwd, env, _, _, shell, *ends = given
    if preexec_fn not in (None, os.setsid, os.setpgrp):
        warnings.warn("the sandbox does not run a child's preexec_fn", RuntimeWarning, stacklevel=3)
    argv = [args] if isinstance(args, str | bytes | os.PathLike) else list(args)
    argv[:0] = ["/bin/sh", "-c"] if shell else []
    argv[0] = executable or argv[0]
    sys.audit("subprocess.Popen", argv[0], argv, cwd, env)
    chosen = zip((0, 1, 2), (ends[0], ends[3], ends[5]), strict=True)
    fds = {fd: fd for fd in pass_fds} | {number: number if fd == -1 else fd for number, fd in chosen}
    self.pid = spawn(argv, env, cwd, fds)
    self._child_created = True
    self._close_pipe_fds(*ends[:6])


def _waitpid(pid: int, options: int) -> tuple[int, int]:
    candidates = list(running) if pid <= 0 else [pid] if pid in running else []
    if not candidates:
        raise ChildProcessError(errno.ECHILD, os.strerror(errno.ECHILD))
    while not (ended := descriptors.ready([], [], 0 if options & _WNOHANG else None, candidates)[2]):
        if options & _WNOHANG:
            return 0, 0
    if ended[0] not in running:
        # A thread that ran meanwhile has waited for it.
        return _waitpid(pid, options)
    running.remove(ended[0])
    descriptors.catch_up()
    return ended[0], host.wait_status(ended[0])


def _wait(self: Any, timeout: float | None) -> Any:
    deadline = None if timeout is None else time.monotonic() + timeout
    while self.poll() is None:
        left = None if deadline is None else deadline - time.monotonic()
        if left is not None and left <= 0:
            raise subprocess.TimeoutExpired(self.args, timeout or 0)
        descriptors.ready([], [], left, [self.pid])
    return self.returncode


def _kill(pid: int, number: int) -> None:
    if abs(pid) not in running:
        _kill_self(pid, number)
    elif number in (signal.SIGSTOP, signal.SIGTSTP):
        raise OSError(errno.ENOTSUP, "the sandbox cannot suspend a child")
    elif number not in _HARMLESS:
        host.kill(abs(pid), number)


class _Pipe(io.FileIO):
    """One end of a child's pipe, which lets the program's threads run while it waits."""

    def readinto(self, buffer: Any) -> int:
        data = os.read(self.fileno(), len(buffer))
        buffer[: len(data)] = data
        return len(data)

    def read(self, size: int | None = -1) -> bytes:
        return self.readall() if size is None or size < 0 else os.read(self.fileno(), size)

    def readall(self) -> bytes:
        return b"".join(iter(lambda: os.read(self.fileno(), 1 << 16), b""))

    def write(self, data: Any) -> int:
        if waiting.has_other_work():
            host.widen_pipes()
        view, done = memoryview(data).cast("B"), 0
        while done < len(view):
            done += posix.write(self.fileno(), view[done:])
        return done

    def seekable(self) -> bool:
        return False


def _open_pipe(fd: int, mode: str, buffering: int) -> Any:
    pipe = _Pipe(fd, mode)
    return pipe if buffering == 0 else io.BufferedReader(pipe) if "r" in mode else io.BufferedWriter(pipe)


def _system(command: Any) -> int:
    return _waitpid(spawn(["/bin/sh", "-c", command], None, None, {0: 0, 1: 1, 2: 2}), 0)[1]


def _exec(program: Any, args: list[Any], env: Mapping[Any, Any] | None = None) -> NoReturn:
    status = _exit_code(_waitpid(spawn([program, *args[1:]], env, None, {0: 0, 1: 1, 2: 2}), 0)[1])
    shutdown.exit_now(status if status >= 0 else 128 - status)


def _exit_code(status: int) -> int:
    return -(status & 0x7F) or status >> 8


def _which(cmd: Any, mode: int = os.F_OK | os.X_OK, path: Any = None) -> Any:
    name = os.fsdecode(cmd)
    if "/" in name:
        return host.which(name) or _which_file(cmd, mode, path)
    for folder in os.fsdecode(os.environ.get("PATH", os.defpath) if path is None else path).split(":"):
        is_ours = folder in ("/usr/bin", "/bin", "/usr/local/bin")
        if found := host.which(name) if is_ours else _which_file(cmd, mode, folder):
            return found
    # Packages and the standard library look for helpers that they can do without.
    if not sys._getframe(1).f_code.co_filename.startswith((installs.ROOT, stdlib.ROOT + "/")):
        causes.programs[name] = f"{name} is a host program, not one of the sandbox's commands"
    return None


def install() -> None:
    replace(os, system=_system, execv=_exec, execve=_exec, execvp=_exec, execvpe=_exec)
    replace(os, waitpid=_waitpid, wait=lambda: _waitpid(-1, 0), WNOHANG=_WNOHANG, waitstatus_to_exitcode=_exit_code)
    replace(os, WEXITSTATUS=lambda status: status >> 8, WTERMSIG=lambda status: status & 0x7F)
    replace(os, WIFEXITED=lambda status: not status & 0x7F, WIFSIGNALED=lambda status: bool(status & 0x7F))
    # Killing a child ends all that it started, so each is as good as the leader of a group.
    replace(os, WIFSTOPPED=lambda status: False, kill=_kill, killpg=_kill, getpgid=lambda pid: pid or os.getpid())
    replace(os, setsid=lambda: os.getpgid(0), setpgrp=do_nothing)
    safe = {name: getattr(os, name) for name in ("waitpid", "waitstatus_to_exitcode", "WIFSTOPPED", "WNOHANG")}
    replace(vars(subprocess)["_del_safe"], **safe, ECHILD=errno.ECHILD)
    replace(subprocess, _can_fork_exec=True, _PIPE_BUF=1 << 16)
    replace(subprocess, io=SimpleNamespace(**{**vars(io), "open": _open_pipe}))
    replace(subprocess.Popen, _execute_child=_execute_child, _wait=_wait)
    replace(shutil, which=_which)

"""The host's functions, with its failures turned into `OSError`. No other module touches the generated bindings."""

import errno
import posix
import re
import stat
from collections.abc import Callable, Mapping
from typing import Any

from componentize_py_types import Err  # type: ignore[import-not-found]
from wit_world.imports import (  # type: ignore[import-not-found]
    children,
    context,
    descriptors,
    http,
    locks,
    modes,
    process,
    requests,
    services,
    sharing,
    types,
)

# Where the host mounts packages: see `host/src/packages/service.rs`.
PACKAGES = "/opt/wasm-skill/python/"

Headers = list[tuple[str, str]]
# The method, the URL, the headers and the body.
Request = tuple[str, str, Headers, bytes]
Response = tuple[int, Headers, bytes]

# While the interpreter is built, any call of the host's would trap.
is_there = False
has_spawned = False

_BYTE_SHIFT = 0x10FE00 - 0xDC00

_ERRNO = {types.Failure_NotFound: errno.ENOENT, types.Failure_Refused: errno.EACCES, types.Failure_Failed: errno.EIO}


def _call(function: Callable[..., Any], *args: object) -> Any:
    try:
        return function(*args)
    except Err as error:
        failure = error.value
    raise OSError(_ERRNO[type(failure)], failure.value)


def _text(value: str) -> str:
    """The bindings trap on what is not valid Unicode, so let it raise here."""
    return str.encode(value).decode()


def ask(topic: str, payload: bytes) -> bytes:
    """Calls one of the services in `host/src/languages/python/services.rs`."""
    return bytes(_call(services.ask, f"python/{topic}", payload))


def skill_dir() -> str | None:
    folder: str | None = context.skill_dir()
    return folder


def get_mode(path: str) -> int:
    return int(_call(modes.get_mode, _text(path)))


def set_mode(path: str, mode: int) -> None:
    _call(modes.set_mode, _text(path), mode & 0o777)


def lockable(fd: int) -> int:
    """The host's number for an open file."""
    file: int | None = locks.last_examined() if stat.S_ISREG(posix.fstat(fd).st_mode) else None
    if file is None:
        raise OSError(errno.ENOTSUP, "the sandbox locks only regular files: use a lock file")
    return file


def lock_file(file: int, mode: str, *, wait: bool) -> bool:
    """`mode` is UNLOCKED, SHARED or EXCLUSIVE."""
    return bool(_call(locks.lock_file, file, locks.Mode[mode], None if wait else 0))


def lock_range(file: int, mode: str, extent: tuple[int, int], *, wait: bool) -> bool:
    return bool(_call(locks.lock_range, file, locks.Mode[mode], locks.Range(*extent), None if wait else 0))


def test_range(file: int, mode: str, extent: tuple[int, int]) -> tuple[str, int, int] | None:
    """The mode, start and length of a lock that is in the way."""
    found = _call(locks.test_range, file, locks.Mode[mode], locks.Range(*extent))
    return (found.mode.name, found.range.start, found.range.length) if found else None


def which(name: str) -> str | None:
    path: str | None = process.which(_text(name))
    return path


def _for_shell(text: str) -> str:
    """The shell's way to hold a byte that is not UTF-8, in the place of Python's."""
    return _text(re.sub("[\udc80-\udcff]", lambda found: chr(ord(found[0]) + _BYTE_SHIFT), text))


def from_shell(text: str) -> str:
    if text.isascii():
        return text
    return re.sub("[\U0010fe80-\U0010feff]", lambda found: chr(ord(found[0]) - _BYTE_SHIFT), text)


def spawn(argv: list[str], env: Mapping[str, str], cwd: str, fds: list[tuple[int, int]]) -> int:
    global has_spawned
    has_spawned = True
    program, *args = map(_for_shell, argv)
    variables = [(_for_shell(name), _for_shell(value)) for name, value in env.items()]
    return int(_call(children.spawn, children.Launch(program, args, variables, _text(cwd), fds)))


def wait_status(pid: int) -> int:
    """How a child has ended, as `waitpid` puts it."""
    ending = _call(children.poll, pid)
    return int(ending.value if isinstance(ending, children.Ending_Killed) else ending.value << 8)


def kill(pid: int, signal: int) -> None:
    children.kill(pid, signal & 0x7F)


def wait(events: list[tuple[int, int]], timeout: float | None, *, or_response: bool = False) -> list[int]:
    """The indices of the events that have happened. Their kinds are 0 for readable, 1 for writable and 2 for ended."""
    kinds = children.Event_Readable, children.Event_Writable, children.Event_Ended
    time = None if timeout is None else _milliseconds(timeout) if timeout > 0 else 0
    waiter = requests.wait_for_any if or_response else children.wait
    return list(waiter([kinds[kind](number) for kind, number in events], time))


def pipe() -> tuple[int, int]:
    reader, writer = descriptors.pipe()
    return reader, writer


def duplicate(number: int, to: int) -> None:
    try:
        _call(descriptors.duplicate, number, to)
    except FileNotFoundError:
        raise OSError(errno.EBADF, "Bad file descriptor") from None


def close(number: int) -> None:
    descriptors.close(number)


def open_descriptors() -> list[int]:
    return list(descriptors.list_open())


def write(number: int, data: bytes) -> int:
    """Never waits."""
    count: int | None = _call(descriptors.write, number, data)
    if count is None:
        raise BrokenPipeError(errno.EPIPE, "Broken pipe")
    return count


def share(fd: int, position: int | None) -> int:
    """A new number of the host's for one of the C library's. With no `position`, a file is appended to."""
    posix.fstat(fd)
    return int(_call(sharing.share_examined, position))


def shared_position(fd: int, position: int) -> int | None:
    posix.fstat(fd)
    shared: int | None = sharing.position_of_examined(position)
    return shared


def widen_pipes() -> None:
    sharing.widen_pipes()


def _request(request: Request, timeout: float | None = None) -> Any:
    """Redirects are left to the caller, as each library has its own rules for them."""
    method, url, headers, body = request
    return http.Request(method, _text(url), headers, body, False, _milliseconds(timeout) if timeout else None)


def _milliseconds(seconds: float) -> int:
    return int(min(seconds * 1000 + 1, 2**32 - 1))


def send(request: Request, timeout: float | None) -> Response:
    response = _call(http.send, _request(request, timeout))
    return response.status, response.headers, response.body


def start_request(request: Request) -> int:
    return int(requests.start(_request(request)))


def cancel_request(number: int) -> None:
    requests.cancel(number)


def next_response() -> tuple[int, Response | OSError] | None:
    """How one of the started requests ended, if one has."""
    if not (ended := requests.next(0)):
        return None
    number, result = ended
    if isinstance(result, Err):
        return number, OSError(_ERRNO[type(result.value)], result.value.value)
    return number, (result.value.status, result.value.headers, result.value.body)

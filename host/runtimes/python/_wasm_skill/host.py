"""The host's functions, with its failures turned into `OSError`. No other module touches the generated bindings."""

import errno
import posix
import stat
from collections.abc import Callable, Mapping
from typing import Any

from componentize_py_types import Err  # type: ignore[import-not-found]
from wit_world.imports import (  # type: ignore[import-not-found]
    context,
    http,
    locks,
    modes,
    process,
    requests,
    services,
    types,
)

# Where the host mounts packages: see `host/src/packages/service.rs`.
PACKAGES = "/opt/wasm-skill/python/"

Headers = list[tuple[str, str]]
# The method, the URL, the headers and the body.
Request = tuple[str, str, Headers, bytes]
Response = tuple[int, Headers, bytes]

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


def run(
    argv: list[str], env: Mapping[str, str], cwd: str, stdin: bytes | None, stdout: str, stderr: str
) -> tuple[int, bytes, bytes]:
    """Runs a child. No `stdin` means ours; `stdout` and `stderr` are each INHERIT, CAPTURE or MERGE."""
    program, *args = map(_text, argv)
    command = process.Command(
        program,
        args,
        [(_text(name), _text(value)) for name, value in env.items()],
        _text(cwd),
        process.Input_Inherit() if stdin is None else process.Input_Bytes(stdin),
        process.Output[stdout],
        process.Output[stderr],
    )
    finished = _call(process.run, command)
    return finished.status, finished.stdout, finished.stderr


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


def next_response(timeout: float) -> tuple[int, Response | OSError] | None:
    """How one of the started requests ended, unless none does in time."""
    if not (ended := requests.next(_milliseconds(timeout))):
        return None
    number, result = ended
    if isinstance(result, Err):
        return number, OSError(_ERRNO[type(result.value)], result.value.value)
    return number, (result.value.status, result.value.headers, result.value.body)

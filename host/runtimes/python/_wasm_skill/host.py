"""The host's functions, with its failures turned into `OSError`. No other module touches the generated bindings."""

import errno
from collections.abc import Callable, Mapping
from typing import Any

from componentize_py_types import Err  # type: ignore[import-not-found]
from wit_world.imports import context, http, modes, process, services, types  # type: ignore[import-not-found]

Headers = list[tuple[str, str]]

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
    """Calls one of the services in `host/src/runtime/python/services.rs`."""
    return bytes(_call(services.ask, f"python/{topic}", payload))


def skill_dir() -> str | None:
    folder: str | None = context.skill_dir()
    return folder


def get_mode(path: str) -> int:
    return int(_call(modes.get_mode, _text(path)))


def set_mode(path: str, mode: int) -> None:
    _call(modes.set_mode, _text(path), mode & 0o777)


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


def send(method: str, url: str, headers: Headers, body: bytes, timeout: float | None) -> tuple[int, Headers, bytes]:
    """Sends one HTTP request. Redirects are left to the caller, as each library has its own rules for them."""
    milliseconds = min(int(timeout * 1000) + 1, 2**32 - 1) if timeout else None
    response = _call(http.send, http.Request(method, _text(url), headers, body, False, milliseconds))
    return response.status, response.headers, response.body

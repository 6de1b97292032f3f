"""Sockets for HTTP libraries, and a clear refusal for anything else."""

import errno
import io
import socket
import sys
from types import FrameType
from typing import Any, NoReturn, Self

from . import host
from .exchange import Exchange
from .patching import do_nothing, replace

# Nothing is connected until a whole request has been written. Were `connect` to succeed for any caller, a script
# that probes ports would find them all open.
_HTTP_LIBRARIES = {"http", "urllib3", "httpcore", "httpcore2", "httplib2", "anyio"}

_ONLY_HTTP = (
    "the sandbox has no sockets or name lookups: it offers HTTP, through urllib, http.client, requests or httpx"
)


def refuse(*args: object) -> NoReturn:
    raise PermissionError(errno.EACCES, _ONLY_HTTP)


def _called_by_http_library() -> bool:
    frame: FrameType | None = sys._getframe()
    while frame:
        if str(frame.f_globals.get("__name__")).partition(".")[0] in _HTTP_LIBRARIES:
            return True
        frame = frame.f_back
    return False


class Socket:
    def __init__(self, family: int = socket.AF_INET, type: int = socket.SOCK_STREAM, proto: int = 0) -> None:
        self.family, self.type, self.proto = family, type, proto
        self._timeout = socket.getdefaulttimeout()
        self._peer = ("", 0)
        self._exchange: Exchange | None = None
        self._response: io.BytesIO | None = None
        self._failure: OSError = ConnectionResetError(errno.ECONNRESET, "the request is incomplete")

    def connect(self, address: tuple[Any, ...]) -> None:
        if not _called_by_http_library():
            refuse()
        self._peer = address[0], int(address[1])
        self._exchange, self._response = Exchange(*self._peer), None

    def send(self, data: Any, flags: int = 0) -> int:
        data = bytes(data)
        exchange = self._exchange or refuse()
        try:
            if request := exchange.feed(data):
                self._response = io.BytesIO(exchange.render(host.send(request, self._timeout)))
        except OSError as error:
            # Some libraries pass over a failed write, in the hope of reading why it failed.
            self._failure = error
            if not str(error.strerror).endswith("timed out"):
                raise
            # As with a real server, it is the read that times out.
            self._failure = TimeoutError("timed out")
        return len(data)

    def sendall(self, data: Any, flags: int = 0) -> None:
        self.send(data)

    def makefile(self, *args: object, **kwargs: object) -> io.BytesIO:
        if self._response:
            return self._response
        raise self._failure

    def recv(self, size: int, flags: int = 0) -> bytes:
        return self.makefile().read(size)

    def settimeout(self, timeout: float | None) -> None:
        self._timeout = timeout

    def gettimeout(self) -> float | None:
        return self._timeout

    def getpeername(self) -> tuple[str, int]:
        return self._peer

    def getsockname(self) -> tuple[str, int]:
        return "0.0.0.0", 0

    def fileno(self) -> int:
        return -1

    def __enter__(self) -> Self:
        return self

    __exit__ = close = shutdown = setsockopt = setblocking = do_nothing
    bind = listen = accept = connect_ex = sendto = refuse


def _getaddrinfo(host: str | bytes, port: int | str | None, *args: object, **kwargs: object) -> list[Any]:
    """The host resolves names when it sends a request, so here a name stands for its own address."""
    if not _called_by_http_library():
        _no_lookup()
    name = host.decode() if isinstance(host, bytes) else host
    return [(socket.AF_INET, socket.SOCK_STREAM, socket.IPPROTO_TCP, "", (name, int(port or 0)))]


def _no_lookup(*args: object) -> NoReturn:
    raise socket.gaierror(socket.EAI_FAIL, _ONLY_HTTP)


def install() -> None:
    replace(socket, socket=Socket, AF_UNIX=-1, socketpair=refuse, getaddrinfo=_getaddrinfo)
    replace(socket, **dict.fromkeys(("gethostbyname", "gethostbyname_ex", "gethostbyaddr", "getnameinfo"), _no_lookup))

"""An asyncio loop that needs no sockets of its own, with HTTP connections, and children that finish in one step."""

import asyncio
import math
import selectors
import time
from collections.abc import Callable
from typing import Any

from . import host, threads
from .children import Popen
from .exchange import TLS_HANDSHAKE, Exchange
from .patching import do_nothing, replace
from .sockets import Socket

# By the number of the request that each waits for.
_waiting: dict[int, _Connection] = {}


class _Selector(selectors.SelectSelector):
    def select(self, timeout: float | None = None) -> list[Any]:
        if self.get_map():
            return super().select(timeout)
        if timeout != 0 and threads.run_next():
            return []
        if _waiting:
            if ended := host.next_response(math.inf if timeout is None else timeout):
                _waiting.pop(ended[0]).receive(ended[1])
        elif timeout is None:
            raise RuntimeError("this would wait forever: every task is waiting, and nothing can wake one")
        elif timeout:
            time.sleep(timeout)
        return []


class _Connection(asyncio.Transport):
    def __init__(self, sock: Socket, protocol: asyncio.Protocol) -> None:
        super().__init__({"socket": sock, "peername": sock.getpeername()})
        self._exchange, self._protocol = Exchange(*sock.getpeername()), protocol
        self._number = 0
        self._closed = False

    def write(self, data: Any) -> None:
        try:
            if request := self._exchange.feed(bytes(data)):
                self._number = host.start_request(request)
                _waiting[self._number] = self
        except OSError as error:
            self.close(error)

    def receive(self, result: host.Response | OSError) -> None:
        if isinstance(result, OSError):
            self.close(result)
        else:
            asyncio.get_running_loop().call_soon(self._protocol.data_received, self._exchange.render(result))

    def is_closing(self) -> bool:
        return self._closed

    def close(self, error: OSError | None = None) -> None:
        if not self._closed:
            self._closed = True
            if _waiting.pop(self._number, None):
                host.cancel_request(self._number)
            asyncio.get_running_loop().call_soon(self._protocol.connection_lost, error)

    abort = close
    pause_reading = resume_reading = set_write_buffer_limits = write_eof = do_nothing


async def _create_connection(
    loop: object, make_protocol: Callable[[], asyncio.Protocol], host: str, port: int, *, ssl: object = None, **_: Any
) -> tuple[_Connection, asyncio.Protocol]:
    sock = Socket()
    sock.connect((host, port))
    protocol = make_protocol()
    connection = _Connection(sock, protocol)
    if ssl:
        connection.write(TLS_HANDSHAKE)
    protocol.connection_made(connection)
    return connection, protocol


class _Pipe:
    """One of a child's pipes, with the methods of asyncio's streams."""

    def __init__(self, file: Any) -> None:
        self._file = file
        self.write, self.close = file.write, file.close

    async def read(self, size: int = -1) -> Any:
        return self._file.read(size)

    async def readline(self) -> Any:
        return self._file.readline()

    async def drain(self) -> None:
        pass

    async def __aiter__(self) -> Any:
        for line in self._file:
            yield line


class _Process:
    def __init__(self, child: Popen) -> None:
        self._child = child
        pipes = child.stdin, child.stdout, child.stderr
        self.stdin, self.stdout, self.stderr = (pipe and _Pipe(pipe) for pipe in pipes)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._child, name)

    async def wait(self) -> int:
        return self._child.wait()

    async def communicate(self, input: bytes | None = None) -> tuple[Any, Any]:
        return self._child.communicate(input)


async def _start_program(*args: Any, **options: Any) -> _Process:
    return _Process(Popen(args, **options))


async def _start_shell(cmd: str, **options: Any) -> _Process:
    return _Process(Popen(cmd, shell=True, **options))


def install() -> None:
    replace(selectors, DefaultSelector=_Selector)
    # The self-pipe lets other threads and signals wake the loop, and there are neither.
    unneeded = ("_make_self_pipe", "_close_self_pipe", "_write_to_self", "add_signal_handler", "remove_signal_handler")
    replace(asyncio.SelectorEventLoop, **dict.fromkeys(unneeded, do_nothing), create_connection=_create_connection)
    for module in (asyncio, asyncio.subprocess):
        replace(module, create_subprocess_exec=_start_program, create_subprocess_shell=_start_shell)

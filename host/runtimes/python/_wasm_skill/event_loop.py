"""An asyncio loop that needs no sockets of its own, with HTTP connections, and children."""

import asyncio
import selectors
import subprocess
from asyncio import base_subprocess
from collections.abc import Callable
from typing import Any

from . import descriptors, host, threads
from .exchange import TLS_HANDSHAKE, Exchange
from .patching import do_nothing, replace
from .sockets import Socket

# By the number of the request that each waits for.
_waiting: dict[int, _Connection] = {}
# What to call when each child has ended.
_watched: dict[int, Callable[[], None]] = {}


class _Selector(selectors.SelectSelector):
    def select(self, timeout: float | None = None) -> list[Any]:
        if timeout != 0 and threads.run_due(may_block=True):
            return []
        keys = list(self.get_map().values())
        if timeout is None and not (keys or _waiting or _watched):
            if threads.run_next():
                return []
            raise RuntimeError("this would wait forever: every task is waiting, and nothing can wake one")
        bits = selectors.EVENT_READ, selectors.EVENT_WRITE
        readers, writers = ([key.fd for key in keys if key.events & bit] for bit in bits)
        readable, writable, ended = descriptors.ready(readers, writers, timeout, _watched, or_response=True)
        for pid in ended:
            _watched.pop(pid)()
        if _waiting and (response := host.next_response()):
            _waiting.pop(response[0]).receive(response[1])
        happened = [(key, bits[0] * (key.fd in readable) | bits[1] * (key.fd in writable)) for key in keys]
        return [(key, events) for key, events in happened if events]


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


class _Child(base_subprocess.BaseSubprocessTransport):
    def _start(
        self, args: Any, shell: bool, stdin: Any, stdout: Any, stderr: Any, bufsize: int, **options: Any
    ) -> None:
        child = self._proc = subprocess.Popen(args, bufsize, None, stdin, stdout, stderr, shell=shell, **options)
        _watched[child.pid] = lambda: self._process_exited(child.wait())


async def _start_child(loop: asyncio.AbstractEventLoop, protocol: Any, *args: Any, **options: Any) -> _Child:
    connected = loop.create_future()
    options["waiter"] = connected
    transport = _Child(loop, protocol, *args, **options)
    await connected
    return transport


def install() -> None:
    replace(selectors, DefaultSelector=_Selector)
    # The self-pipe lets other threads and signals wake the loop, and there are neither.
    unneeded = ("_make_self_pipe", "_close_self_pipe", "_write_to_self", "add_signal_handler", "remove_signal_handler")
    replace(asyncio.SelectorEventLoop, **dict.fromkeys(unneeded, do_nothing), create_connection=_create_connection)
    replace(asyncio.SelectorEventLoop, _make_subprocess_transport=_start_child)

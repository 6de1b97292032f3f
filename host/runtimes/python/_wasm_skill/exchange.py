"""Plays the server's part for an HTTP/1.1 client: its bytes become a request, and the response becomes bytes.

Every HTTP library ends in bytes on a socket, so this one seam serves them all, unpatched.
"""

import http

from . import host

# What the stand-in for `ssl` sends as its handshake. It tells the exchange that the scheme is `https`.
TLS_HANDSHAKE = b"\x16TLS\n"

# These describe one connection, and the host makes its own. It also negotiates and undoes compression.
_FRAMING = {"connection", "content-length", "keep-alive", "transfer-encoding"}
_NOT_SENT = _FRAMING | {"accept-encoding", "expect", "host"}
_REASONS = {status.value: status.phrase for status in http.HTTPStatus}


class Exchange:
    """One request and its response, after which the connection counts as closed."""

    def __init__(self, name: str, port: int) -> None:
        self._name = f"[{name}]" if ":" in name else name
        self._port = port
        self._scheme = "http"
        self._unread = bytearray()
        self._head: tuple[str, str, host.Headers] | None = None
        self._body = bytearray()
        self._is_sent = False

    def feed(self, data: bytes) -> host.Request | None:
        """Takes bytes from the client, and gives the request once they make a whole one."""
        if data == TLS_HANDSHAKE and self._head is None:
            self._scheme = "https"
            return None
        self._unread += data
        self._head = self._head or self._take_head()
        if not self._head or self._is_sent or not self._take_body(self._head[2]):
            return None
        self._is_sent = True
        method, target, headers = self._head
        headers = [(name, value) for name, value in headers if name not in _NOT_SENT]
        return method, f"{self._scheme}://{self._name}:{self._port}{target}", headers, bytes(self._body)

    def _take_head(self) -> tuple[str, str, host.Headers] | None:
        head, found, rest = self._unread.partition(b"\r\n\r\n")
        if not found:
            return None
        self._unread = rest
        first, *lines = head.decode("latin-1").split("\r\n")
        method, target, _ = first.split(" ", 2)
        if not target.startswith("/"):
            raise OSError("a script cannot choose a proxy: the host makes the connection")
        fields = (line.partition(":") for line in lines)
        return method, target, [(name.lower(), value.strip()) for name, _, value in fields]

    def _take_body(self, headers: host.Headers) -> bool:
        fields = dict(headers)
        if "chunked" not in fields.get("transfer-encoding", "").lower():
            self._body = self._unread
            return len(self._body) >= int(fields.get("content-length", 0))
        while (start := self._unread.find(b"\r\n") + 2) > 1:
            size = int(self._unread[:start].split(b";")[0], 16)
            if len(self._unread) < start + size + 2:
                break
            if size == 0:
                return True
            self._body += self._unread[start : start + size]
            del self._unread[: start + size + 2]
        return False

    def render(self, response: host.Response) -> bytes:
        """The bytes that a server would have sent."""
        status, headers, body = response
        if self._head and self._head[0] != "HEAD":
            headers = [(name, value) for name, value in headers if name.lower() not in _FRAMING]
            headers.append(("content-length", str(len(body))))
        lines = [f"HTTP/1.1 {status} {_REASONS.get(status, '')}"]
        # Names arrive in lower case, and `dict(response.headers)["Content-Type"]` is common.
        lines += [f"{name.title()}: {value}" for name, value in headers if name.lower() != "connection"]
        return "\r\n".join([*lines, "Connection: close", "", ""]).encode() + body

"""Real replicas behind HAProxy on loopback, and a client that is cheap enough to share their cores."""

import asyncio
import json
import os
import re
import shutil
import socket
import subprocess
import sys
from pathlib import Path

NEW, OLD = "2026-07-28", "2025-11-25"
BALANCER = """
defaults
    mode http
    timeout connect 1s
    timeout client 5m
    timeout server 5m
    option abortonclose
    retries 3
    option redispatch 1
frontend skills
    bind 127.0.0.1:{port}
    default_backend replicas
backend replicas
    balance roundrobin
    option httpchk GET /readyz
    default-server check inter 200ms rise 1 fall 2
"""


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


async def get(port, path):
    """The whole response, or nothing if no server is there."""
    try:
        reader, writer = await asyncio.open_connection("127.0.0.1", port)
        writer.write(f"GET {path} HTTP/1.0\r\n\r\n".encode())
        return (await reader.read()).decode()
    except OSError:
        return ""


class Cluster:
    def __init__(self, binary, folder, clients, replicas, flags=("--replica", "--drain", "0s")):
        self.binary, self.folder, self.flags = binary, folder, flags
        self.ports = [(free_port(), free_port()) for _ in range(replicas)]
        self.processes = {}
        self.port = self.ports[0][0]
        for number in range(clients):
            self.workspace(number).mkdir(parents=True)
        listed = [{"token": token_of(number), "workspace": f"users/{number}"} for number in range(clients)]
        (folder / "clients.json").write_text(json.dumps({"version": 1, "clients": listed}))
        (folder / "skills/demo").mkdir(parents=True)
        (folder / "skills/demo/SKILL.md").write_text("---\nname: demo\ndescription: A demo.\n---\nRun it.\n")
        shutil.copy(Path(os.environ["TEST_GUESTS"], "guest_types.wasm"), folder / "skills/demo")
        self.command = [binary, "--skills", folder / "skills"]
        self.env = {**os.environ, "WASM_SKILL_HOME": str(folder / "state")}
        subprocess.run([*self.command, "runtime", "warm"], env=self.env, cwd=folder / "skills", check=True)

    def workspace(self, client):
        return self.folder / f"users/{client}"

    async def start(self, replica):
        port, metrics = self.ports[replica]
        flags = ["--listen", str(port), "--metrics", str(metrics), "--clients", self.folder / "clients.json"]
        with open(self.folder / "log", "a") as log:
            command = [*self.command, "mcp", *flags, *self.flags]
            process = self.processes[replica] = subprocess.Popen(command, env=self.env, cwd=self.folder, stderr=log)
        while not (await get(port, "/readyz")).endswith("ready\n"):
            assert process.poll() is None, self.log()
            await asyncio.sleep(0.02)

    async def balance(self):
        self.port = free_port()
        servers = "".join(f"    server r{port} 127.0.0.1:{port}\n" for port, _ in self.ports)
        (self.folder / "haproxy.cfg").write_text(BALANCER.format(port=self.port) + servers)
        self.processes["balancer"] = subprocess.Popen(["haproxy", "-q", "-db", "-f", self.folder / "haproxy.cfg"])
        while not (await get(self.port, "/readyz")).endswith("ready\n"):
            assert self.processes["balancer"].poll() is None
            await asyncio.sleep(0.02)

    async def metric(self, replica, name):
        return float(re.search(rf"^wasm_skill_{name} (.*)", await get(self.ports[replica][1], "/metrics"), re.M)[1])

    def kill(self, name):
        self.processes[name].kill()
        self.processes[name].wait()

    def log(self):
        return (self.folder / "log").read_text()

    def __enter__(self):
        return self

    def __exit__(self, failure, *_):
        for name in self.processes:
            self.kill(name)
        if failure:
            print(self.log()[-4000:], file=sys.stderr)


def token_of(client):
    return f"the-token-of-client-{client}"


class NoAnswer(Exception):
    """The request was turned away or cut off, so it may or may not have run."""


class Client:
    """One connection, kept open."""

    def __init__(self, cluster, number, version=NEW):
        self.cluster, self.version, self.stream, self.last_id = cluster, version, None, 0
        self.head = "POST /mcp HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\n"
        self.head += f"Accept: application/json, text/event-stream\r\nMCP-Protocol-Version: {version}\r\n"
        self.head += f"Authorization: Bearer {token_of(number)}\r\n"

    async def open_session(self):
        greeting = {"protocolVersion": self.version, "capabilities": {}, "clientInfo": {"name": "load", "version": "1"}}
        head, _ = await self.request("initialize", greeting, "")
        self.head += re.search(r"mcp-session-id: .*\n", head)[0]

    async def tool(self, name, /, **arguments):
        params, headers = {"name": name, "arguments": arguments}, ""
        if self.version == NEW:
            prefix, headers = "io.modelcontextprotocol/", f"Mcp-Method: tools/call\r\nMcp-Name: {name}\r\n"
            params["_meta"] = {f"{prefix}protocolVersion": NEW, f"{prefix}clientCapabilities": {}}
        return (await self.request("tools/call", params, headers))[1]["content"][0]["text"]

    async def request(self, method, params, headers):
        self.last_id += 1
        body = json.dumps({"jsonrpc": "2.0", "id": self.last_id, "method": method, "params": params})
        try:
            head, text = await self.exchange(f"{self.head}{headers}Content-Length: {len(body)}\r\n\r\n{body}")
        except (OSError, asyncio.IncompleteReadError, NoAnswer) as cause:
            self.close()
            raise NoAnswer from cause
        reply = json.loads(text[text.index("{") :])
        assert reply["id"] == self.last_id and "result" in reply, reply
        return head, reply["result"]

    async def exchange(self, request):
        reader, writer = self.stream = self.stream or await asyncio.open_connection("127.0.0.1", self.cluster.port)
        writer.write(request.encode())
        head = (await reader.readuntil(b"\r\n\r\n")).decode()
        if head.split()[1] in ("429", "502", "503"):
            raise NoAnswer
        assert head.split()[1] == "200", head
        if length := re.search(r"content-length: (\d+)", head):
            return head, (await reader.readexactly(int(length[1]))).decode()
        chunks = []
        while not chunks or chunks[-1]:
            size = int(await reader.readuntil(b"\r\n"), 16)
            chunks.append((await reader.readexactly(size + 2))[:-2])
        return head, b"".join(chunks).decode()

    def close(self):
        if self.stream:
            self.stream[1].close()
        self.stream = None

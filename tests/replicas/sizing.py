"""sizing.py BINARY: what a request and a client cost one replica."""

import asyncio
import os
import sys
import tempfile
from pathlib import Path

from cluster import Client, Cluster

CLIENTS = 1000
SCRIPT = "import csv, json; print(json.dumps(list(csv.reader(['a,b'] * 100))))"
WORK = [
    ("A typed call", 2000, "call", {"skill": "demo", "function": "divide", "arguments": {"a": 4, "b": 2}}),
    ("A shell pipeline", 400, "bash", {"command": "seq 100 | sort | tail -3"}),
    ("A shell command that writes", 400, "bash", {"command": "echo more >> note"}),
    ("A short Python script", 200, "bash", {"command": f'python3 -c "{SCRIPT}"'}),
]


def seconds_of_cpu(process):
    fields = Path(f"/proc/{process.pid}/stat").read_text().rsplit(")", 1)[1].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


async def main(cluster):
    await cluster.start(0)
    clients = [Client(cluster, number) for number in range(CLIENTS)]
    before = await cluster.metric(0, "resident_memory_bytes")
    for client in clients:
        await client.tool("bash", command="true")
    each = (await cluster.metric(0, "resident_memory_bytes") - before) / CLIENTS
    print(f"{before / 2**20:.0f} MiB when ready, and {each / 1024:.0f} KiB for each connected client")
    for name, count, tool, arguments in WORK:
        # A conversation's first use of a skill reads its components.
        await clients[0].tool(tool, **arguments)
        before = seconds_of_cpu(cluster.processes[0])
        for _ in range(count):
            answer = await clients[0].tool(tool, **arguments)
            assert "exit status" not in answer, answer
        milliseconds = (seconds_of_cpu(cluster.processes[0]) - before) / count * 1000
        waiting = arguments.get("command", "").replace("print(", "__import__('time').sleep(1); print(")
        held = ""
        if "sleep" in waiting:
            call = asyncio.create_task(clients[0].tool(tool, command=waiting))
            await asyncio.sleep(0.5)
            held = f", and {await cluster.metric(0, 'guest_memory_bytes') / 2**20:.0f} MiB of a share"
            await call
        print(f"{name}: {milliseconds:.2f} ms of a core{held}")


with tempfile.TemporaryDirectory() as scratch, Cluster(sys.argv[1], Path(scratch).resolve(), CLIENTS, 1) as replica:
    asyncio.run(main(replica))

"""soak.py BINARY CALLS: one replica serves that many calls of 16 clients, and its memory must stay flat."""

import asyncio
import sys
import tempfile
import time
from pathlib import Path

from cluster import NEW, OLD, Client, Cluster

CLIENTS, STAGES = 16, 10
MAX_GROWTH_MIB = 8


async def work(client, calls):
    """Mostly typed calls, with a shell command, a write, a long result and a failure in each hundred."""
    for number in range(calls):
        match number % 100:
            case 0 | 50:
                assert await client.tool("bash", command=f"echo {number} | cat") == str(number)
            case 1:
                assert "note" in await client.tool("write", path="note", content=f"{time.time()}")
            case 2 if number % 1000 == 2:
                assert "output:" in await client.tool("bash", command="seq 10000")
            case 3:
                assert "cannot divide" in await divide(client, 1, 0)
            case _:
                assert await divide(client, 2 * number, 2) == str(number)


def divide(client, a, b):
    return client.tool("call", skill="demo", function="divide", arguments={"a": a, "b": b})


async def main(cluster, calls):
    await cluster.start(0)
    clients = [Client(cluster, number, [NEW, OLD][number % 2]) for number in range(CLIENTS)]
    for client in clients[1::2]:
        await client.open_session()
    readings = []
    for stage in range(1, STAGES + 1):
        began = time.perf_counter()
        await asyncio.gather(*(work(client, calls // STAGES // CLIENTS) for client in clients))
        rate = calls / STAGES / (time.perf_counter() - began)
        readings.append(await cluster.metric(0, "resident_memory_bytes") / 2**20)
        descriptors = len(list(Path(f"/proc/{cluster.processes[0].pid}/fd").iterdir()))
        done = calls // STAGES * stage
        print(f"{done:,} calls, {rate:,.0f} a second: {readings[-1]:.1f} MiB, {descriptors} descriptors", flush=True)
    assert await cluster.metric(0, "guest_memory_bytes") == 0
    # Single readings jump, as the engine's pool and the allocator take pages and give them back.
    assert min(readings[-3:]) - min(readings[:3]) < MAX_GROWTH_MIB


with tempfile.TemporaryDirectory() as scratch, Cluster(sys.argv[1], Path(scratch).resolve(), CLIENTS, 1) as replica:
    asyncio.run(main(replica, int(sys.argv[2])))

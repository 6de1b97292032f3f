"""crowd.py BINARY [full]: three replicas serve a crowd, while one client is greedy and replicas are killed.

No result may go to the wrong client, no acknowledged write may be lost, and no call may leave half of its work.
With `full` there are 200 clients, and a polite one's 99th percentile must stay within 5 times its quiet value.
"""

import asyncio
import contextlib
import itertools
import random
import re
import statistics
import sys
import tempfile
import time
from pathlib import Path

from cluster import NEW, OLD, Client, Cluster, NoAnswer

IS_FULL = "full" in sys.argv[2:]
CLIENTS, KILLS, QUIET_SECONDS = (200, 12, 30) if IS_FULL else (12, 3, 2)
# Between one polite client's calls, on average.
PAUSE_SECONDS = 2 if IS_FULL else 0.2
GREEDY, VICTIM = 0, 1


class Polite:
    def __init__(self, cluster, number):
        self.client, self.number = Client(cluster, number, [NEW, OLD][number % 2]), number
        self.workspace, self.random = cluster.workspace(number), random.Random(number)
        self.acknowledged, self.seconds, self.cut_off = [], [], 0

    async def begin(self):
        if self.client.version == OLD:
            await self.client.open_session()
        await self.client.tool("activate_skill", name="demo")
        await self.client.tool("bash", command=f"echo {self.number} > /tmp/me")

    async def work(self):
        for step in itertools.count():
            mark = f"{self.number}-{step}"
            await self.write(mark)
            await self.expect(f"{self.number}\ndemo", "bash", command="cat /tmp/me; basename $CLAUDE_SKILL_DIR")
            long = await self.call("bash", command=f"echo {mark} long; seq 7000")
            if long:
                page = await self.call("read", path=re.search(r'path="(output:\d+)"', long)[1], limit=1)
                assert page is None or page.startswith(f"{mark} "), page[:100]

    async def write(self, mark):
        answer = await self.call("bash", command=f"echo {mark} >> first; echo {mark} >> second; echo {mark}")
        if answer:
            assert answer.startswith(f"{mark}\n"), answer
            self.acknowledged.append(mark)

    async def expect(self, wanted, tool, **arguments):
        answer = await self.call(tool, **arguments)
        assert answer in (None, wanted), (wanted, answer)

    async def call(self, tool, **arguments):
        await asyncio.sleep(self.random.expovariate(1 / PAUSE_SECONDS))
        began = time.perf_counter()
        try:
            answer = await self.client.tool(tool, **arguments)
        except NoAnswer:
            self.cut_off += 1
            return None
        self.seconds.append(time.perf_counter() - began)
        return answer

    def check_files(self):
        first, second = (read_words(self.workspace / name) for name in ("first", "second"))
        assert first == second and set(self.acknowledged) <= set(first), (first, second, self.acknowledged)
        assert all(mark.startswith(f"{self.number}-") for mark in first)


def read_words(file):
    return file.read_text().split() if file.exists() else []


async def be_greedy(cluster, command):
    client = Client(cluster, GREEDY)
    while True:
        with contextlib.suppress(NoAnswer):
            await client.tool("bash", command=command)
        await asyncio.sleep(random.uniform(0, 1))


async def kill_in_mid_call(cluster, replica):
    """Its call has destroyed one file and made another. Another replica must put both right."""
    work, direct = cluster.workspace(VICTIM), Client(cluster, VICTIM)
    (work / "precious").write_text("whole\n")
    direct.stream = await asyncio.open_connection("127.0.0.1", cluster.ports[replica][0])
    call = asyncio.create_task(direct.tool("bash", command="echo half > precious; touch started; sleep 50"))
    while not (work / "started").exists():
        await asyncio.sleep(0.01)
    cluster.kill(replica)
    with contextlib.suppress(NoAnswer):
        await call
    direct.stream = await asyncio.open_connection("127.0.0.1", cluster.ports[(replica + 1) % 3][0])
    assert await direct.tool("bash", command="cat precious; ls") == "whole\nprecious"


def take_percentiles(crowd, phase):
    seconds = [each for polite in crowd for each in polite.seconds]
    for polite in crowd:
        polite.seconds.clear()
    cuts = statistics.quantiles(seconds, n=100)
    print(f"{phase}: {len(seconds):,} calls, median {cuts[49] * 1000:.1f} ms, 99th percentile {cuts[98] * 1000:.1f} ms")
    return cuts[98]


async def main(cluster):
    await asyncio.gather(*map(cluster.start, range(3)))
    await cluster.balance()
    crowd = [Polite(cluster, number) for number in range(2, CLIENTS)]
    for polite in crowd:
        await polite.begin()
    async with asyncio.TaskGroup() as group:
        tasks = [group.create_task(polite.work()) for polite in crowd]
        # Each replica first has to meet each client.
        await asyncio.sleep(QUIET_SECONDS / 2)
        take_percentiles(crowd, "Warming up")
        await asyncio.sleep(QUIET_SECONDS)
        quiet = take_percentiles(crowd, "Quiet")
        greed = ["sleep 3", "timeout 2 bash -c 'while :; do :; done'", "yes | head -c 5000000"]
        tasks += [group.create_task(be_greedy(cluster, command)) for command in greed * (80 if IS_FULL else 10)]
        starts = []
        for kill in range(KILLS):
            await asyncio.sleep(4 if IS_FULL else 0.5)
            await kill_in_mid_call(cluster, kill % 3)
            began = time.perf_counter()
            await cluster.start(kill % 3)
            starts.append(time.perf_counter() - began)
        busy = take_percentiles(crowd, "With greed and kills")
        memory = max([await cluster.metric(replica, "resident_memory_bytes") for replica in range(3)])
        for task in tasks:
            task.cancel()
    # Whatever is still running is cut off too, and then rolled back by a replica that no client talks to.
    for replica in range(3):
        cluster.kill(replica)
    await cluster.start(0)
    while any((cluster.folder / "state/journal/running").glob("*/*")):
        await asyncio.sleep(0.1)
    for polite in crowd:
        polite.check_files()
    writes, cut_off = sum(len(it.acknowledged) for it in crowd), sum(it.cut_off for it in crowd)
    print(f"{writes:,} acknowledged writes kept, and {cut_off} polite calls cut off by {KILLS} kills")
    print(f"Ready {statistics.median(starts):.2f} s after a start, and {memory / 2**20:.0f} MiB in the largest replica")
    print(f"The 99th percentile grew {busy / quiet:.1f} times")
    assert writes > 0 and "is not filled" not in cluster.log()
    assert busy <= 5 * quiet or not IS_FULL


with tempfile.TemporaryDirectory() as scratch, Cluster(sys.argv[1], Path(scratch).resolve(), CLIENTS, 3) as replicas:
    asyncio.run(asyncio.wait_for(main(replicas), 900))

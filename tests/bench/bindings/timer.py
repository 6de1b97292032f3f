"""For each count on stdin, times that many typed calls. With `async` it awaits them."""

import asyncio
import json
import os
import sys
import time

import wasm_skill

session = wasm_skill.Host(skills=[os.environ["BENCH_SKILL"]]).session(".")
CALL = ("bench", "count", {"text": "one two three"})


async def main():
    for line in sys.stdin:
        seconds = []
        for _ in range(int(line)):
            start = time.perf_counter()
            value = (await session.call_async(*CALL) if "async" in sys.argv else session.call(*CALL)).value
            seconds.append(time.perf_counter() - start)
        print(json.dumps([seconds, str(value)]), flush=True)


asyncio.run(main())

"""A scratch world with the product built for release, and paired timing in it."""

import json
import os
import shutil
import statistics
import subprocess
import sys
import time
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path

from server import Server

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent.parent
ROUNDS = 7
# The interpreter itself, without the virtual environment's packages.
PYTHON = os.path.realpath(sys.executable)
TYPICAL = [
    ["review.py", "data/notes.md"],
    ["totals.py", "data/sales.csv"],
    ["plan.py", "2027-03-01"],
    ["inventory.py", "data"],
    ["check.py", "data/config.json"],
]


@dataclass
class Pair:
    """Median seconds."""

    ours: float
    baseline: float

    @property
    def speedup(self):
        return self.baseline / self.ours


@dataclass
class Row:
    label: str
    result: Pair | str
    # The least speed-up that will do.
    target: float | None = None

    @property
    def is_missed(self):
        return bool(self.target) and self.result.speedup < self.target

    def __str__(self):
        if isinstance(self.result, str):
            return f"| {self.label} | {self.result} | | | |"
        times = [f"{s * 1000:.3g} ms" if s < 1 else f"{s:.2f} s" for s in (self.result.ours, self.result.baseline)]
        target = "" if not self.target else "No slower" if self.target == 1 else ratio(self.target).replace(".0×", "×")
        verdict = ": **missed**" if self.is_missed else ""
        return f"| {self.label} | {times[0]} | {times[1]} | {ratio(self.result.speedup)} | {target}{verdict} |"


def ratio(speedup):
    return f"{speedup:.1f}× faster" if speedup >= 1 else f"{1 / speedup:.1f}× slower"


def middle(pairs):
    return sorted(pairs, key=lambda pair: pair.speedup)[len(pairs) // 2]


def build(*arguments):
    """The files that cargo makes, by target name."""
    command = ["cargo", *arguments, "--locked", "--message-format=json-render-diagnostics"]
    messages = map(json.loads, subprocess.check_output(command, cwd=ROOT).splitlines())
    return {it["target"]["name"]: it["filenames"][0] for it in messages if it.get("filenames")}


class Bench:
    def __init__(self, folder):
        self.folder, self.skill, self.work = folder, folder / "skills/bench", folder / "work"
        self.public_skills = self.skill.parent
        host = build("build", "--release", "--bin", "wasm-skill", "--bench", "timer")
        self.binary = host["wasm-skill"]
        self.words = build("build", "--release", "--package", "guest-words", "--bin", "words")["words"]
        guest = build("build", "--profile", "guest", "--package", "guest-words", "--lib", "--target", "wasm32-wasip2")

        shutil.copytree(HERE / "scripts", self.skill)
        shutil.copy(guest["guest_words"], self.skill / "words.wasm")
        (self.skill / "SKILL.md").write_text("---\nname: bench\ndescription: The benchmark.\n---\n")
        (self.work / "data").mkdir(parents=True)
        os.chdir(self.work)
        Path("data/notes.md").write_text("#Notes\n\nSee [the plan](plan.md).\n" + "A line of ordinary text.\n" * 60)
        Path("data/sales.csv").write_text("region,amount\n" + "".join(f"r{n % 7},{n * 37}\n" for n in range(100)))
        services = {f"Web{n}": {"replicas": n} for n in range(5)}
        Path("data/config.json").write_text(json.dumps({"services": services}))
        os.environ["WASM_SKILL_CACHE"] = str(folder / "cache")
        os.environ.update(WASM_SKILL_HOME=str(folder / "state"), BENCH_SKILL=str(self.skill), LC_ALL="C.UTF-8")
        self.timer = subprocess.Popen([host["timer"]], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)

    @cached_property
    def server(self):
        return Server(self.binary, self.skill.parent, self.work)

    def stop_server(self):
        """The next part gets its own, so that a row is the same whichever parts ran before it."""
        if server := vars(self).pop("server", None):
            server.close()

    def bash(self, command, skill="bench"):
        """The work of running `command` through the server's tool."""
        self.server.tool("activate_skill", name=skill)
        return partial(self.server.bash, command, skill)

    def time(self, work, count):
        """The seconds of each of `count` runs, and what the last printed. `work` is for the timer, or a function,
        or another timer's process."""
        if isinstance(work, subprocess.Popen):
            print(count, file=work.stdin, flush=True)
            return json.loads(work.stdout.readline())
        if callable(work):
            seconds = []
            for _ in range(count):
                start = time.perf_counter()
                output = work()
                seconds.append(time.perf_counter() - start)
            return seconds, output
        print(json.dumps([work, count]), file=self.timer.stdin, flush=True)
        return json.loads(self.timer.stdout.readline())

    def pair(self, ours, baseline, count, rounds=ROUNDS, read=str.strip):
        """Alternates the two, after two runs of each that warm it up and must give the same result."""
        outputs = [read(self.time(side, 2)[1]) for side in (ours, baseline)]
        assert outputs[0] == outputs[1] and outputs[0], outputs
        samples = [[], []]
        for _ in range(rounds):
            for side, seconds in zip((ours, baseline), samples, strict=True):
                seconds += self.time(side, count)[0]
        return Pair(*map(statistics.median, samples))

    def peak_mib(self, command):
        timed = subprocess.run(["/usr/bin/time", "-f", "%M", *command], capture_output=True, text=True, check=True)
        return int(timed.stderr.split()[-1]) / 1024

"""A scratch world with the product built for release, and paired timing in it."""

import json
import os
import shutil
import statistics
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent.parent
ROUNDS = 7


@dataclass
class Pair:
    """Median seconds."""

    ours: float
    baseline: float

    @property
    def speedup(self):
        return self.baseline / self.ours


def build(*arguments):
    """The files that cargo makes, by target name."""
    command = ["cargo", *arguments, "--locked", "--message-format=json-render-diagnostics"]
    messages = map(json.loads, subprocess.check_output(command, cwd=ROOT).splitlines())
    return {it["target"]["name"]: it["filenames"][0] for it in messages if it.get("filenames")}


class Bench:
    def __init__(self, folder):
        self.folder, self.skill, self.work = folder, folder / "bench", folder / "work"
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
        """Alternates the two, after a run of each that warms it up and must give the same result."""
        outputs = [read(self.time(side, 1)[1]) for side in (ours, baseline)]
        assert outputs[0] == outputs[1] and outputs[0], outputs
        samples = [[], []]
        for _ in range(rounds):
            for side, seconds in zip((ours, baseline), samples, strict=True):
                seconds += self.time(side, count)[0]
        return Pair(*map(statistics.median, samples))

    def peak_mib(self, command):
        timed = subprocess.run(["/usr/bin/time", "-f", "%M", *command], capture_output=True, text=True, check=True)
        return int(timed.stderr.split()[-1]) / 1024

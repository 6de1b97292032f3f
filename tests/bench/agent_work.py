"""What an agent waits for: the `bash` tool of a running MCP server, against the same work done natively."""

import os
import random
import re
import shlex
import subprocess
import sys
from pathlib import Path

import public as public_scripts
from bench import PYTHON, ROOT, Row, middle

PIPELINE = "cut -d, -f1 data/sales.csv | sort | uniq -c | head -3"
LINE_TOOLS = [
    ("grep -c", "grep -c ERROR big.log"),
    ("sed", "sed 's/ERROR/FAILED/' big.log | wc -c"),
    ("awk", "awk '{ sum += $6 } END { print sum % 1000003 }' big.log"),
    ("sort -k", "sort -k6,6n big.log | tail -1"),
]


def python_pair(bench, words, count, python=sys.executable, **options):
    script = [str(bench.skill / words[0]), *words[1:]]
    return bench.pair(bench.bash(shlex.join(["python3", *script])), {"spawn": [python, *script]}, count, **options)


def public_pairs(bench, baseline, count):
    """`baseline` turns a native command line into work."""
    public_scripts.write_inputs()
    for _, folder, line in public_scripts.SCRIPTS:
        copy, (script, *arguments) = bench.public_skills / Path(folder).name, shlex.split(line)
        skill = re.search(r"^name: *['\"]?([\w-]+)", (copy / "SKILL.md").read_text(), re.MULTILINE)[1]
        words = [str(copy / "scripts" / script), *arguments]
        yield bench.pair(bench.bash(shlex.join(["python3", *words]), skill), baseline([PYTHON, *words]), count)


def public(bench):
    pairs = list(public_pairs(bench, lambda words: {"spawn": words}, 5))
    yield Row(f"Public Python scripts, median of {len(pairs)}", middle(pairs), 12)
    yield Row("The speed-up of each", ", ".join(f"{pair.speedup:.1f}" for pair in pairs))


def packages(bench):
    pdf = [str(ROOT / "skills/convert-to-pdf"), "convert", "--content", "Hello world", "--filename", "hello.pdf"]
    bench.time({"spawn": [bench.binary, "exec", *pdf]}, 1)
    yield Row("A small job with PyYAML", python_pair(bench, ["with_yaml.py", "data/config.json"], 5), 8)
    yield Row("A small job with pypdf", python_pair(bench, ["with_pypdf.py", "hello.pdf"], 3), 8)


def native_packages(bench):
    for flavour, job, name, target in [
        ("python-office", "docx", "python-docx writes a file", 2),
        ("python-data", "pandas", "pandas groups a small table", 5),
        (None, "matplotlib", "matplotlib draws a small chart", 1),
    ]:
        if flavour:
            seconds = bench.time({"spawn": [bench.binary, "runtime", "install", flavour]}, 1)[0][0]
            yield Row(f"First use: `runtime install {flavour}`", f"{seconds:.0f} s")
        seconds = bench.time(bench.bash(f"python3 {bench.skill}/with_{job}.py"), 1)[0][0]
        yield Row(f"First use: the first call with {job}", f"{seconds:.1f} s")
        yield Row(name, python_pair(bench, [f"with_{job}.py"], 1), target)


def heavy(bench):
    for name, kind, target in [
        ("CPU-bound Python", "cpu", 1 / 2.5),
        ("100 MB written and read", "bytes", None),
        ("3,000 small files written, read and deleted", "files", 1 / 1.5),
    ]:
        yield Row(name, python_pair(bench, ["heavy.py", kind], 1, PYTHON), target)


def line_tools(bench):
    chance, levels = random.Random(1), ["INFO"] * 6 + ["WARN", "ERROR"]
    with open("big.log", "w") as log:
        while log.tell() < 20_000_000:
            day, hour, user, item, took = (chance.randint(1, most) for most in (28, 23, 5000, 99_999, 90_000))
            log.write(
                f"2026-03-{day:02} {hour:02}:00:00 {chance.choice(levels)} user{user} /api/items/{item} {took} ms\n"
            )
    for name, command in LINE_TOOLS:
        yield Row(f"`{name}` on 20 MB", bench.pair(bench.bash(command), {"spawn": ["bash", "-c", command]}, 1), 1 / 2.5)
    os.remove("big.log")


def shell(bench):
    yield Row(
        "Shell pipeline of four commands", bench.pair(bench.bash(PIPELINE), {"spawn": ["bash", "-c", PIPELINE]}, 50)
    )


def javascript(bench):
    words = [str(bench.skill / "services.js"), "data/config.json"]
    node = subprocess.check_output(["node", "-p", "process.execPath"], text=True).strip()
    yield Row("Short JavaScript", bench.pair(bench.bash(shlex.join(["node", *words])), {"spawn": [node, *words]}, 10))

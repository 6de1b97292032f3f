"""Times the product and a baseline in turns, and prints a Markdown table. Start it through `run`."""

import argparse
import json
import random
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import agent_work
import chart
import peers
import public
from bench import HERE, PYTHON, ROOT, TYPICAL, Bench, Pair, Row, middle

TOKENIZER = "HuggingFaceTB/SmolLM2-135M-Instruct"


def native(bench, words):
    return {"spawn": [PYTHON, str(bench.skill / words[0]), *words[1:]]}


def first_use(bench):
    def seconds(*words):
        return f"{bench.time({'spawn': [bench.binary, *words]}, 1)[0][0]:.1f} s"

    pdf = [str(ROOT / "skills/convert-to-pdf"), "convert", "--content", "Hello world", "--filename", "hello.pdf"]
    yield Row("First use: building and compiling Python", seconds("runtime", "install", "python"))
    yield Row("First use: compiling the shell", seconds("sh", str(bench.skill), "-c", "true"))
    yield Row("First use: compiling JavaScript", seconds("exec", str(bench.skill), "services.js", "data/config.json"))
    yield Row("First use: compiling convert-to-pdf", seconds("exec", *pdf))


def typed(bench):
    text = "one two three"
    yield Row(
        "Typed call, against a native process", bench.pair({"call": text}, {"spawn": [bench.words, text]}, 300), 20
    )
    yield Row("Typed call, against bare wasmtime", bench.pair({"call": text}, {"bare": text}, 1000), 1 / 1.7)


def bindings(bench):
    folder = Path(shutil.copytree(HERE / "bindings", bench.folder / "bindings"))
    run = partial(subprocess.run, cwd=folder, check=True, stdout=subprocess.DEVNULL)
    run([sys.executable, ROOT / "bindings/package", "--out", folder])
    wheel, tarball, jar = (next(folder.glob(f"*.{end}")) for end in ("whl", "tgz", "jar"))
    run([sys.executable, "-m", "pip", "install", "--target", folder, wheel])
    run(["npm", "install", "--prefix", folder, tarball])
    run(["javac", "-cp", jar, "Timer.java"])
    for name, command in [
        ("Python", [PYTHON, folder / "timer.py"]),
        ("Python's asyncio", [PYTHON, folder / "timer.py", "async"]),
        ("Node", ["node", folder / "timer.mjs"]),
        ("Java", ["java", "-cp", f"{jar}:{folder}", "Timer"]),
    ]:
        with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as timer:
            yield Row(
                f"Typed call from {name}, against Rust", bench.pair(timer, {"call": "one two three"}, 1000), 1 / 3
            )


def python(bench):
    pairs = [bench.pair({"script": words}, native(bench, words), 10) for words in TYPICAL]
    yield Row("Five small Python scripts, from Rust", middle(pairs), 8)
    yield Row("The speed-up of each of the five", ", ".join(f"{pair.speedup:.1f}" for pair in pairs))


def confined(bench):
    def project(folders):
        root = bench.folder / f"project-{folders}"
        for number in range(folders * 100):
            file = root / f"folder-{number // 100}" / f"file-{number}"
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_text("text\n")
        # Git reads a file again if it is no older than the index.
        commit = "sleep 1; git init -q; git add -A; git -c gc.auto=0 -c user.name=A -c user.email=a@b.c commit -qm A"
        subprocess.run(["bash", "-ec", commit], cwd=root, check=True)
        return str(root)

    def pair(root, program, script, rounds):
        ours = [bench.binary, "sh", "--workspace", root, "--with", f"host:{program}", "-c", f"{script} && echo done"]
        theirs = ["bash", "-c", f"cd '{root}' && {script} && echo done"]
        return bench.pair({"spawn": ours}, {"spawn": theirs}, 1, rounds=rounds)

    for name, folders in [("100", 1), ("100,000", 1000)]:
        root = project(folders)
        for program, line in [("perl", "perl -e 1"), ("git", "git rev-parse HEAD")]:
            starts = pair(root, program, f"for n in {{1..20}}; do {line} || exit; done", 7)
            more = (starts.ours - starts.baseline) / 20 * 1000
            yield Row(f"Each of 20 starts of `{line}`, among {name} files", f"{more:.0f} ms more than natively")
        yield Row(f"`git status` of {name} files", pair(root, "git", "git status --short", 3))


def process(bench):
    commands = [[bench.binary, "exec", str(bench.skill), *words] for words in TYPICAL]
    sides = zip(commands, TYPICAL, strict=True)
    pairs = [bench.pair({"spawn": it}, native(bench, words), 10) for it, words in sides]
    yield Row("exec, as a whole process", middle(pairs), 1.7)
    yield Row("Its peak memory", f"{max(map(bench.peak_mib, commands)):.0f} MiB")


def hook(bench):
    script = bench.work / ".agents/skills/demo/scripts/x.py"
    script.parent.mkdir(parents=True)
    script.touch()
    (script.parent.parent / "SKILL.md").write_text("---\nname: demo\ndescription: A demo.\n---\n")
    for label, command in [("another command", "git status | head"), ("a skill's script", f"uv run {script} | head")]:
        event = json.dumps({"tool_name": "Bash", "tool_input": {"command": command}})
        sides = [[bench.binary, "hook", "claude"], ["cat"]]
        ours, floor = (partial(subprocess.run, it, input=event, text=True, capture_output=True) for it in sides)
        assert ("updatedInput" in ours().stdout) == (str(script) in command)
        yield Row(f"The hook on {label}, against cat", bench.pair(ours, floor, 50, read=lambda it: it.returncode == 0))


def listing(bench):
    def skills(count):
        root = bench.folder / f"skills-{count}"
        for number in range(count):
            (root / f"skill-{number}").mkdir(parents=True)
            fields = f"name: skill-{number}\ndescription: {'Does one job well. ' * 12}\nlicense: MIT\n"
            (root / f"skill-{number}/SKILL.md").write_text(f"---\n{fields}---\n" + "A step to follow.\n" * 400)
        return root, [bench.binary, "--skills", str(root), "list", "--json"]

    def names(output):
        return set(re.findall(r"skill-\d+", output))

    (root, many), (_, few) = skills(5000), skills(500)
    reference = [str(Path(sys.executable).with_name("agentskills")), "to-prompt", *map(str, root.iterdir())]
    yield Row(
        "Listing 5,000 skills, against skills-ref", bench.pair({"spawn": many}, {"spawn": reference}, 1, read=names), 30
    )
    yield Row("Its peak memory", f"{bench.peak_mib(many):.0f} MiB")
    growth = bench.pair({"spawn": few}, {"spawn": many}, 3, read=bool).speedup
    yield Row("Its time, against that for 500", f"{growth:.1f} times")


def catalog(bench):
    if not options.public:
        yield Row("Catalog of 50 public skills", "not measured: pass --public FOLDER")
        return
    from tokenizers import Tokenizer

    tokenizer, savings = Tokenizer.from_pretrained(TOKENIZER), []
    found = json.loads(bench.time({"spawn": [bench.binary, "--skills", str(options.public), "list", "--json"]}, 1)[1])
    files = [file for skill in found if (file := Path(skill["path"], "SKILL.md")).exists()]
    for seed in range(20):
        root, full = bench.folder / f"draw-{seed}", 0
        for number, file in enumerate(random.Random(seed).sample(files, 50)):
            (root / str(number) / file.parent.name).mkdir(parents=True)
            (root / str(number) / file.parent.name / "SKILL.md").write_bytes(file.read_bytes())
            full += len(tokenizer.encode(file.read_text(errors="replace")))
        prompt = bench.time({"spawn": [bench.binary, "--skills", str(root), "prompt"]}, 1)[1]
        savings.append(100 - 100 * len(tokenizer.encode(prompt)) / full)
    spread = f"{min(savings):.1f} to {max(savings):.1f} in 20 draws from {len(files):,}"
    yield Row("Catalog of 50 public skills", f"{statistics.median(savings):.1f}% fewer tokens ({spread})")


BY_AN_AGENT = [agent_work.public, agent_work.packages, agent_work.native_packages, agent_work.heavy]
BY_AN_AGENT += [agent_work.line_tools, agent_work.shell, agent_work.javascript]
# sandlock forks this process, which is slower once it holds the memory of pyeryx.
PEERS = [peers.bubblewrap, peers.sandlock, peers.pyeryx, peers.agentos]
PARTS = [first_use, *BY_AN_AGENT, *PEERS, typed, python, process, listing, catalog, confined, hook, bindings]
CHARTED = [*BY_AN_AGENT, *PEERS, typed]

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("parts", nargs="*", choices=[part.__name__ for part in PARTS], help="only these")
parser.add_argument(
    "--public", type=lambda text: Path(text).resolve(), help="checkouts of public skills, as OWNER+NAME"
)
parser.add_argument("--chart", type=lambda text: Path(text).resolve(), help="write an SVG chart here")
options = parser.parse_args()
parts, bars = [part for part in PARTS if part.__name__ in options.parts or not options.parts], []
with tempfile.TemporaryDirectory() as scratch:
    world = Bench(Path(scratch).resolve())
    if {agent_work.public, peers.bubblewrap, peers.sandlock}.intersection(parts):
        public.fetch(world.public_skills, options.public)
    print(f"Python {sys.version.split()[0]}\n\n| Work | Here | Baseline | Ratio | Target |\n|---|---|---|---|---|")
    for part in parts:
        for row in part(world):
            print(row, flush=True)
            if part in CHARTED and isinstance(row.result, Pair):
                bars.append(row)
        world.stop_server()
if options.chart:
    options.chart.write_text(chart.svg(bars))

"""Times the product and a baseline in turns, and prints a Markdown table. Start it through `run`."""

import argparse
import json
import os
import random
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import chart
from bench import HERE, ROOT, Bench

TYPICAL = [
    ["review.py", "data/notes.md"],
    ["totals.py", "data/sales.csv"],
    ["plan.py", "2027-03-01"],
    ["inventory.py", "data"],
    ["check.py", "data/config.json"],
]
# The interpreter itself, without the virtual environment's packages.
PYTHON = os.path.realpath(sys.executable)
TOKENIZER = "HuggingFaceTB/SmolLM2-135M-Instruct"


def native(bench, words, program=PYTHON):
    return {"spawn": [program, str(bench.skill / words[0]), *words[1:]]}


def middle(pairs):
    return sorted(pairs, key=lambda pair: pair.speedup)[len(pairs) // 2]


def first_use(bench):
    def seconds(*words):
        return f"{bench.time({'spawn': [bench.binary, *words]}, 1)[0][0]:.1f} s"

    pdf = [str(ROOT / "skills/convert-to-pdf"), "convert", "--content", "Hello world", "--filename", "hello.pdf"]
    yield "First use: building and compiling Python", seconds("runtime", "install", "python")
    yield "First use: compiling the shell", seconds("sh", str(bench.skill), "-c", "true")
    yield "First use: compiling JavaScript", seconds("exec", str(bench.skill), "services.js", "data/config.json")
    yield "First use: compiling convert-to-pdf", seconds("exec", *pdf)


def typed(bench):
    text = "one two three"
    yield "Typed call, against a native process", bench.pair({"call": text}, {"spawn": [bench.words, text]}, 300)
    yield "Typed call, against bare wasmtime", bench.pair({"call": text}, {"bare": text}, 1000)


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
            yield f"Typed call from {name}, against Rust", bench.pair(timer, {"call": "one two three"}, 1000)


def python(bench):
    pairs = [bench.pair({"script": words}, native(bench, words), 10) for words in TYPICAL]
    yield "Python script, against python3", middle(pairs)
    yield "The speed-up of each of the five", ", ".join(f"{pair.speedup:.1f}" for pair in pairs)


def pyeryx(bench):
    os.environ["ERYX_ALLOCATOR"] = "pooling"
    import eryx

    sources = [(bench.skill / words[0]).read_text() for words in TYPICAL]
    imports = sorted(set(re.findall(r"^(?:import|from) (\w+)", "\n".join(sources), re.MULTILINE)))
    # With what argparse imports on first use.
    warm_up = "import argparse; argparse.ArgumentParser().parse_args([])"
    factory = eryx.SandboxFactory(imports=imports, setup_code=warm_up, cache=True)

    def run(words, source):
        sandbox = factory.create_sandbox(volumes=[(str(bench.work), "/work", False)])
        output = sandbox.execute(f"import os, sys; os.chdir('/work'); sys.argv = {words}\n{source}").stdout
        return output if isinstance(output, str) else output.decode()

    sides = zip(TYPICAL, sources, strict=True)
    pairs = [bench.pair({"script": side[0]}, lambda side=side: run(*side), 10) for side in sides]
    yield "Python script, against pyeryx", middle(pairs)


def packages(bench):
    pdf = [str(ROOT / "skills/convert-to-pdf"), "convert", "--content", "Hello world", "--filename", "hello.pdf"]
    bench.time({"spawn": [bench.binary, "exec", *pdf]}, 1)
    for name, words in [("PyYAML", ["with_yaml.py", "data/config.json"]), ("pypdf", ["with_pypdf.py", "hello.pdf"])]:
        yield f"Python with {name}", bench.pair({"script": words}, native(bench, words, sys.executable), 5)


def native_packages(bench):
    for flavour in ["python-office", "python-documents", "python-data"]:
        seconds = bench.time({"spawn": [bench.binary, "runtime", "install", flavour]}, 1)[0][0]
        yield f"First use: building and compiling {flavour}", f"{seconds:.0f} s"
    for name, job in [("A Word file", "docx"), ("A small table", "pandas"), ("A small chart", "matplotlib")]:
        words = [f"with_{job}.py"]
        yield name, bench.pair({"script": words}, native(bench, words, sys.executable), 1)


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
            yield f"Each of 20 starts of `{line}`, among {name} files", f"{more:.0f} ms more than natively"
        yield f"`git status` of {name} files", pair(root, "git", "git status --short", 3)


def process(bench):
    commands = [[bench.binary, "exec", str(bench.skill), *words] for words in TYPICAL]
    sides = zip(commands, TYPICAL, strict=True)
    yield (
        "exec, as a whole process",
        middle([bench.pair({"spawn": it}, native(bench, words), 10) for it, words in sides]),
    )
    yield "Its peak memory", f"{max(map(bench.peak_mib, commands)):.0f} MiB"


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
        yield f"The hook on {label}, against cat", bench.pair(ours, floor, 50, read=lambda it: it.returncode == 0)


def shell(bench):
    pipeline = "cut -d, -f1 data/sales.csv | sort | uniq -c | head -3"
    yield "Shell pipeline, against bash", bench.pair({"shell": pipeline}, {"spawn": ["bash", "-c", pipeline]}, 50)


def javascript(bench):
    words = ["services.js", "data/config.json"]
    node = subprocess.check_output(["node", "-p", "process.execPath"], text=True).strip()
    yield "JavaScript, against node", bench.pair({"script": words}, native(bench, words, node), 10)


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
    yield "Listing 5,000 skills, against skills-ref", bench.pair({"spawn": many}, {"spawn": reference}, 1, read=names)
    yield "Its peak memory", f"{bench.peak_mib(many):.0f} MiB"
    growth = bench.pair({"spawn": few}, {"spawn": many}, 3, read=bool).speedup
    yield "Its time, against that for 500", f"{growth:.1f} times"


def catalog(bench):
    if not options.public:
        yield "Catalog of 50 public skills", "not measured: pass --public FOLDER"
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
    yield "Catalog of 50 public skills", f"{statistics.median(savings):.1f}% fewer tokens ({spread})"


def heavy(bench):
    for name, kind in [
        ("CPU-bound Python", "cpu"),
        ("100 MB written and read", "bytes"),
        ("10,000 small files", "files"),
    ]:
        yield name, bench.pair({"script": ["heavy.py", kind]}, native(bench, ["heavy.py", kind]), 1, rounds=5)


PARTS = [first_use, typed, python, pyeryx, packages, process, shell, javascript, listing, catalog, heavy]
PARTS += [native_packages, confined, hook, bindings]

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("parts", nargs="*", choices=[part.__name__ for part in PARTS], help="only these")
parser.add_argument("--public", type=lambda text: Path(text).resolve(), help="a folder of public skills")
parser.add_argument("--chart", type=lambda text: Path(text).resolve(), help="write an SVG chart here")
options = parser.parse_args()
bars = []
with tempfile.TemporaryDirectory() as scratch:
    world = Bench(Path(scratch).resolve())
    print(f"Python {sys.version.split()[0]}\n\n| Work | Here | Baseline | Ratio |\n|---|---|---|---|")
    for part in (part for part in PARTS if part.__name__ in options.parts or not options.parts):
        for label, result in part(world):
            if isinstance(result, str):
                print(f"| {label} | {result} | | |", flush=True)
                continue
            ratio = f"{result.speedup:.1f}× faster" if result.speedup >= 1 else f"{1 / result.speedup:.1f}× slower"
            times = [f"{s * 1000:.3g} ms" if s < 1 else f"{s:.2f} s" for s in (result.ours, result.baseline)]
            print(f"| {label} | {times[0]} | {times[1]} | {ratio} |", flush=True)
            bars.append((label, result.speedup))
if options.chart:
    options.chart.write_text(chart.svg(bars))

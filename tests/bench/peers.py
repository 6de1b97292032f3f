"""The `bash` tool of a running MCP server, against the sandboxes that a user might pick instead."""

import os
import re
import shlex
import shutil
import subprocess
from pathlib import Path

from agent_work import PIPELINE, public_pairs
from bench import HERE, PYTHON, ROOT, TYPICAL, Row, middle

AGENTOS = "@rivet-dev/agentos-core@0.2.21"


def pyeryx(bench):
    os.environ["ERYX_ALLOCATOR"] = "pooling"
    import eryx

    sources = [(bench.skill / words[0]).read_text() for words in TYPICAL]
    imports = sorted(set(re.findall(r"^(?:import|from) (\w+)", "\n".join(sources), re.MULTILINE)))
    # With what argparse imports on first use.
    warm_up = "import argparse; argparse.ArgumentParser().parse_args([])"
    factory = eryx.SandboxFactory(imports=imports, setup_code=warm_up, cache=True)

    def pair(ours, source, count, **options):
        def run():
            sandbox = factory.create_sandbox(volumes=[(str(bench.work), "/work", False)])
            output = sandbox.execute(source).stdout
            return output if isinstance(output, str) else output.decode()

        return bench.pair(ours, run, count, **options)

    def by_tool(words):
        return bench.bash(shlex.join(["python3", str(bench.skill / words[0]), *words[1:]]))

    (bench.skill / "empty.py").touch()
    for way, ours in [("", by_tool(["empty.py"])), (" from Rust", {"script": ["empty.py"]})]:
        yield Row(f"An empty script{way}, against pyeryx", pair(ours, "", 50, read=lambda output: [output]), 1)
    start = "import os, sys; os.chdir('/work'); sys.argv = "
    pairs = [
        pair(by_tool(words), f"{start}{words}\n{source}", 10) for words, source in zip(TYPICAL, sources, strict=True)
    ]
    yield Row("Five small scripts, against pyeryx", middle(pairs))


def bubblewrap(bench):
    walls = ["bwrap", "--unshare-all", "--ro-bind", "/", "/", "--dev", "/dev", "--bind", *[str(bench.work)] * 2]
    pairs = list(public_pairs(bench, lambda words: {"spawn": [*walls, *words]}, 1))
    yield Row("Public scripts, against CPython under bubblewrap", middle(pairs))


def sandlock(bench):
    import sandlock

    label = "Public scripts, against CPython under sandlock"
    if sandlock.landlock_abi_version() < sandlock.min_landlock_abi():
        yield Row(label, "not measured: this kernel's Landlock is too old or off")
        return
    readable = ["/usr", "/lib", "/lib64", "/etc", str(Path(PYTHON).parent.parent), str(bench.public_skills)]
    walls = {"fs_readable": list(filter(os.path.exists, readable)), "fs_writable": [str(bench.work)]}

    def confined(words):
        return lambda: sandlock.Sandbox(**walls, cwd=str(bench.work)).run(words).stdout.decode()

    yield Row(label, middle(list(public_pairs(bench, confined, 1))))


def agentos(bench):
    """Its package has no Python."""
    folder = ROOT / "target/bench-agentos"
    subprocess.run(["npm", "install", "--silent", "--ignore-scripts", "--prefix", folder, AGENTOS], check=True)
    shutil.copy(HERE / "agentos.mjs", folder)
    files = [str(bench.skill / "services.js"), *(str(bench.work / "data" / it) for it in ("config.json", "sales.csv"))]
    for name, line in [("Shell pipeline", PIPELINE), ("Short JavaScript", f"node {files[0]} data/config.json")]:
        theirs = line.replace(files[0], "data/services.js")
        command = ["node", folder / "agentos.mjs", theirs, *files]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
        with subprocess.Popen(command, **pipes, text=True) as timer:
            yield Row(f"{name}, against agentOS", bench.pair(bench.bash(line), timer, 2, read=str.split))

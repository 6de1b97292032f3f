"""Installs each package into an empty folder, on a PATH without Rust, and runs its tests and its example there.

installed.py PACKAGES [python|node|java|archive]...
"""

import os
import shutil
import subprocess
import sys
import tempfile
import threading
from http.server import ThreadingHTTPServer
from pathlib import Path

from model import Model

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent.parent
TARGET = Path(os.environ.get("CARGO_TARGET_DIR", ROOT / "target")).resolve()
PACKAGES = Path(sys.argv[1]).resolve()
NODE_LIBRARIES = ["ai@6.0.346", "@ai-sdk/openai-compatible@2.0.92", "zod@4"]


def run(*command, cwd=None):
    subprocess.run(command, cwd=cwd, check=True, timeout=1200)


def package(pattern):
    (file,) = PACKAGES.glob(pattern)
    return file


def command_module(code):
    """A preview 1 command with one page of memory, whose `_start` is this code."""
    exports = b"\x02\x06memory\x02\x00\x06_start\x00\x00"
    body = bytes([1, len(code) + 2, 0]) + code + b"\x0b"
    sections = {1: b"\x01\x60\x00\x00", 3: b"\x01\x00", 5: b"\x01\x00\x01", 7: exports, 10: body}
    return b"\0asm\x01\0\0\0" + b"".join(bytes([number, len(it)]) + it for number, it in sections.items())


def lay_out_skills(folder):
    shutil.copytree(HERE / "skills", folder)
    shutil.copytree(ROOT / "skills/convert-to-pdf", folder / "convert-to-pdf")
    shutil.copy(TARGET / "wasm32-wasip2/guest/guest_types.wasm", folder / "demo")
    # The engine catches the first by SIGSEGV and the second by SIGILL. The third runs out of stack.
    traps = {"wild": b"\x41\x70\x28\x02\x00\x1a", "unreachable": b"\x00", "deep": b"\x10\x00"}
    for name, code in traps.items():
        (folder / f"demo/{name}.wasm").write_bytes(command_module(code))


def check_example(source, *command):
    assert len(source.read_text().splitlines()) <= 40
    Path("chat").mkdir()
    command = [*command, os.environ["SKILLS"], "Turn Hello World into a PDF"]
    answer = subprocess.check_output(command, cwd="chat", text=True, timeout=600)
    assert answer.startswith("Done:") and "pages" in answer, answer
    assert Path("chat/hi.pdf").read_bytes().startswith(b"%PDF")


def check_command(*command, skills=None):
    Path("command").mkdir()
    command = [*command, "--skills", skills or os.environ["SKILLS"]]
    run(*command, "exec", "convert-to-pdf", "convert", "--content", "Hi", "--filename", "a.pdf", cwd="command")
    assert Path("command/a.pdf").read_bytes().startswith(b"%PDF")
    run(*command, "undo", cwd="command")
    assert not Path("command/a.pdf").exists()
    Path("command/.env").write_text("private")
    read = ["-c", "python3 -c \"print('ran'); print(open('.env').read())\""]
    refused = subprocess.run([*command, "sh", *read], cwd="command", capture_output=True, text=True)
    assert refused.stdout == "ran\n" and "--allow-read" in refused.stderr, refused
    granted = subprocess.check_output([*command, "sh", "--allow-read", ".env", *read], cwd="command", text=True)
    assert granted == "ran\nprivate\n"


def python(folder):
    run(sys.executable, "-m", "venv", "env")
    program, example = folder / "env/bin/python", ROOT / "bindings/python/example.py"
    install = [program, "-m", "pip", "install", "--quiet", "--no-compile", "--disable-pip-version-check"]
    run(*install, package("*.whl"), "--requirement", HERE / "requirements.txt")
    check_command(folder / "env/bin/wasm-skill")
    run(program, "-X", "faulthandler", "-W", "error", shutil.copy(HERE / "test_python.py", folder))
    check_example(example, program, shutil.copy(example, folder))
    run(program, "-m", "mypy", "--strict", "example.py")


def node(folder):
    (folder / "package.json").write_text("{}")
    run("npm", "install", "--silent", "--ignore-scripts", "--no-audit", "--no-fund", package("*.tgz"), *NODE_LIBRARIES)
    check_command("npx", "--no", "--", "wasm-skill")
    run("node", "--expose-gc", "--max-semi-space-size=1", shutil.copy(HERE / "node.test.mjs", folder))
    example = ROOT / "bindings/node/example.mjs"
    check_example(example, "node", shutil.copy(example, folder))
    (folder / "typed.mts").write_text('import { Host } from "wasm-skill";\nusing it = await new Host().session(".");')
    run(ROOT / "bindings/node/node_modules/.bin/tsc", "--strict", "--noEmit", "--module", "node16", "typed.mts")


def java(folder):
    home = os.environ.get("JAVA_8")
    javac, program = (Path(home, "bin", name) if home else name for name in ("javac", "java"))
    run(program, "-version")
    classes, example = f"{package('*.jar')}:{folder}", ROOT / "bindings/java/Chat.java"
    run(
        javac, "-Xlint:all", "-Werror", "-encoding", "UTF-8", "-cp", classes, "-d", ".", HERE / "JavaTest.java", example
    )
    # With these, the JVM's own memory stays flat.
    steady = ["-Xms48m", "-Xmx48m", "-XX:+AlwaysPreTouch", "-XX:TieredStopAtLevel=1"]
    run(program, "-ea", *steady, "-cp", classes, "JavaTest")
    check_example(example, program, "-cp", classes, "Chat")


def archive(folder):
    run("tar", "xf", package("*.tar.gz"), "--strip-components=1")
    check_command(folder / "wasm-skill", skills=folder / "skills")


folders = os.environ["PATH"].split(os.pathsep)
os.environ["PATH"] = os.pathsep.join(it for it in folders if not Path(it, "cargo").exists())
assert not shutil.which("rustc")
server = ThreadingHTTPServer(("127.0.0.1", 0), Model)
threading.Thread(target=server.serve_forever, daemon=True).start()
os.environ.update(OPENAI_BASE_URL=f"http://127.0.0.1:{server.server_port}/v1", OPENAI_API_KEY="none", MODEL="m")
os.environ.update(WASM_SKILL_CACHE=str(TARGET / "tmp/cache"), DEMO_REGION="north")
for check in (python, node, java, archive):
    if check.__name__ in sys.argv[2:] or not sys.argv[2:]:
        with tempfile.TemporaryDirectory() as scratch:
            top = Path(scratch).resolve()
            os.environ.update(SKILLS=str(top / "skills"), WASM_SKILL_HOME=str(top / "state"))
            lay_out_skills(top / "skills")
            (top / "app").mkdir()
            os.chdir(top / "app")
            check(top / "app")
            os.chdir(ROOT)
        print(f"{check.__name__}: passed", flush=True)

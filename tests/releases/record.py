"""Runs a release's binary and saves what it stored: record.py BINARY FOLDER. FOLDER holds component.wasm."""

import base64
import json
import os
import shutil
import signal
import stat
import subprocess
import sys
import threading
import time
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from typing import Any

BINARY, OUTPUT = (Path(argument).resolve() for argument in sys.argv[1:])
# Long enough for a test to find a temporary folder of the same length.
ROOT = Path("/tmp/release".ljust(96, "-"))
COMPONENT = (OUTPUT / "component.wasm").read_bytes()
VARIABLES = {"BINARY": str(BINARY), "TOKEN": "a-secret-value", "REGION": "north"}
ENV = os.environ | VARIABLES | {"WASM_SKILL_HOME": f"{ROOT}/state"}

MANIFEST = """version = 1
workspace = "write"
read = ["../invoices"]
write = ["../reports"]
hosts = ["localhost"]
env = ["REGION"]
secrets = ["TOKEN@localhost"]
programs = ["git"]
packages = ["tabulate==0.9.0"]

[limits]
timeout = "5m"
max-memory = "1GiB"
max-output = "128MiB"
max-write = "2GiB"
max-open-files = 300
max-depth = 20
"""
SETTINGS = """version = 1

[agent]
provider = "vllm"
base-url = "{url}"
request-path = "/frozen/completions"
model = "frozen-model"
api-key-env = "TOKEN"
thinking = true
extra-body = {{ top_k = 20 }}
system-prompt = "You are frozen."
max-tokens = 1234
max-turns = 9
max-retries = 1
stall-timeout = "2m"
context-window = 100000
"""


class Model(BaseHTTPRequestHandler):
    """Answers each POST with the next of `turns`: a text, a tool call, or None for a full context."""

    turns: list[str | tuple[str, dict[str, str]] | None] = []

    def do_GET(self) -> None:
        self.answer(200, "text/plain", "a page")

    def do_POST(self) -> None:
        self.rfile.read(int(self.headers["content-length"]))
        turn = self.turns.pop(0)
        delta: dict[str, Any] = {"content": turn}
        if turn is None:
            error = {"error": {"code": "context_length_exceeded", "message": "maximum context length exceeded"}}
            return self.answer(400, "application/json", json.dumps(error))
        if isinstance(turn, tuple):
            function = {"name": turn[0], "arguments": json.dumps(turn[1])}
            call = {"index": 0, "id": f"c{len(self.turns)}", "function": function}
            delta = {"reasoning_content": "Thinking it over.", "tool_calls": [call]}
        usage = {"prompt_tokens": 3000, "completion_tokens": 10}
        frame = {"choices": [{"index": 0, "delta": delta, "finish_reason": "stop"}], "usage": usage}
        self.answer(200, "text/event-stream", f"data: {json.dumps(frame)}\n\ndata: [DONE]\n\n")

    def answer(self, status: int, kind: str, body: str) -> None:
        self.send_response(status)
        self.send_header("content-type", kind)
        self.end_headers()
        self.wfile.write(body.encode())


def write(path: str, content: str | bytes, mode: int = 0o644) -> None:
    file = ROOT / path
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_bytes(content.encode() if isinstance(content, str) else content)
    file.chmod(mode)


def skill(folder: str) -> None:
    write(f"{folder}/SKILL.md", f"---\nname: {Path(folder).name}\ndescription: A test.\n---\nKeep the books.\n")


def command(*args: str) -> list[str]:
    skills = [] if args[0] == "add" else ["--skills", f"{ROOT}/skills"]
    return [str(BINARY), *skills, *args]


def run(folder: str, *args: str, status: int = 0, typed: str = "") -> str:
    done = subprocess.run(command(*args), cwd=ROOT / folder, env=ENV, input=typed, text=True, stdout=subprocess.PIPE)
    if done.returncode != status:
        sys.exit(f"{args} exited with {done.returncode}")
    return done.stdout


def snapshot(*folders: str) -> dict[str, Any]:
    entries: dict[str, Any] = {}
    for path in sorted(path for folder in folders for path in (ROOT / folder).rglob("*")):
        facts = path.lstat()
        entry: dict[str, Any] = {"mode": stat.S_IMODE(facts.st_mode)}
        if path.is_symlink():
            entry = {"link": os.readlink(path)}
        elif path.is_file():
            entry["modified"] = facts.st_mtime_ns
            content = path.read_bytes()
            try:
                entry["text"] = content.decode()
            except UnicodeDecodeError:
                entry |= {"file": "component.wasm"} if content == COMPONENT else {"base64": to_base64(content)}
        entries[str(path.relative_to(ROOT))] = entry
    return entries


def to_base64(content: bytes) -> str:
    return base64.b64encode(content).decode()


def record_grants(url: str) -> None:
    skill("skills/books")
    write("skills/books/skill.toml", MANIFEST)
    write("skills/books/asset.txt", "an asset")
    write("skills/books/frozen.wasm", COMPONENT)
    write("skills/books/run.sh", 'eval "$1"\n')
    write("invoices/may.txt", "May\n")
    write("reports/old.txt", "old report\n")
    write("office/keep.txt", "")
    run("office", "grant", "books", "--yes")
    run("office", "grant", "books", "--env", "GREETING=hello")
    run("office", "exec", "books", "run.sh", "cat ../invoices/may.txt; git --version")
    run("office", "exec", "books", "get", "--url", url.replace("127.0.0.1", "localhost"))
    run("office", "sh", "-c", "cat ../invoices/may.txt", status=1)
    run("office", "sh", "--timeout", "2s", "-c", "echo lost > keep.txt; sleep 60", status=124)


def record_calls() -> list[dict[str, Any]]:
    """Returns what each undo must bring back, newest first."""
    write("work/edited.txt", "one\ntwo\n")
    write("work/deleted.bin", bytes(range(256)) * 2, 0o600)
    write("work/tool.txt", "a tool\n")
    write("work/drafts/deep/naïve note.txt", "a note\n", 0o640)
    (ROOT / "work/drafts/empty").mkdir(0o750)
    (ROOT / "work/latest").symlink_to("edited.txt")
    Model.turns = [
        ("activate_skill", {"name": "books"}),
        ("write", {"path": "plan.txt", "content": "first plan\n"}),
        ("bash", {"command": "echo second plan >> plan.txt; rm created.txt"}),
        ("bash", {"command": "echo four >> edited.txt; cat missing.txt"}),
        "The plan is written.",
    ]
    before = []
    for args in [
        ["sh", "-c", "echo new > created.txt; echo three >> edited.txt; rm deleted.bin"],
        ["sh", "-c", "chmod 755 tool.txt; rm latest; ln -s tool.txt latest; ln -s edited.txt newest"],
        ["sh", "-c", "mv drafts final"],
        ["exec", "books", "run.sh", "echo new report > ../reports/old.txt"],
        ["chat"],
    ]:
        before.append(snapshot("work", "reports"))
        run("work", *args, typed="Write a plan\n")
    return before[::-1]


def record_kill() -> dict[str, Any]:
    write("killed/done.txt", "before\n")
    write("killed/busy.txt", "before\n")
    before, journal = snapshot("killed"), ROOT / "state/journal"
    earlier = set(journal.iterdir())
    script = "echo after > done.txt; echo new > new.txt; while true; do echo after >> busy.txt; : > busy.txt; done"
    host = subprocess.Popen(command("sh", "-c", script), cwd=ROOT / "killed", env=ENV)
    # Until it is caught in the middle of a change.
    while host.poll() is None:
        time.sleep(0.01)
        host.send_signal(signal.SIGSTOP)
        os.waitpid(host.pid, os.WUNTRACED)
        entries = b"".join(file.read_bytes() for file in set(journal.iterdir()) - earlier)
        caught = b'{"changing":' in entries.partition(b'/busy.txt"')[2]
        host.send_signal(signal.SIGKILL if caught else signal.SIGCONT)
        if caught:
            host.wait()
            return before
    sys.exit("the call ended before it was killed")


def record_conflicts() -> dict[str, Any]:
    """Leaves a copy that was set aside, and a call that is half undone."""
    write("disputed/mine.txt", "original\n")
    write("disputed/other.txt", "original\n")
    before = snapshot("disputed")
    for flags, status in [(["--force"], 0), ([], 1)]:
        run("disputed", "sh", "-c", "echo call > mine.txt; echo call > other.txt")
        write("disputed/mine.txt", "edited by hand\n" if flags else "edited again\n")
        run("disputed", "undo", *flags, status=status)
    return before


def record_compaction() -> None:
    write("talk/long.txt", "A long line.\n" * 40)
    Model.turns = [("read", {"path": "long.txt"}), "It is long.", None, "They read a long file.", "Still here."]
    run("talk", "chat", typed="Read it\nGo on\n")


def record_installs() -> None:
    skill("project/vendor/local")
    skill("upstream/skills/remote")
    git = ["git", "-c", "user.name=Test", "-c", "user.email=test@example.com"]
    for args in ["init -q -b main", "add .", "commit -q -m Start"]:
        subprocess.run([*git, *args.split()], cwd=ROOT / "upstream", check=True)
    run("project", "add", "./vendor/local")
    run("project", "add", f"file://{ROOT}/upstream", "--ref", "main")
    shutil.rmtree(ROOT / "upstream")


def record_servers() -> None:
    env = {name: f"${{{name}}}" for name in ("BINARY", "WASM_SKILL_HOME", "WASM_SKILL_CACHE")}
    own = {"command": "${BINARY}", "args": ["mcp"], "env": env, "cwd": f"{ROOT}/users/one", "timeout": 300000}
    off = {"type": "http", "url": "https://example.com/mcp", "headers": {"X-Key": "${TOKEN}"}, "disabled": True}
    clients = [{"token": f"the-token-of-client-{name}", "workspace": f"users/{name}"} for name in ("one", "two")]
    write("users/one/name.txt", "client one\n")
    write("users/two/name.txt", "client two\n")
    write("clients.json", json.dumps({"version": 1, "clients": clients}))
    write("state/mcp.json", json.dumps({"mcpServers": {"own": own, "off": off}}))
    write("served/server.sh", 'exec "$BINARY" mcp\n')
    write(
        "served/.mcp.json", json.dumps({"mcpServers": {"team": {"command": "sh", "args": ["server.sh"], "env": env}}})
    )
    Model.turns = ["Approved."]
    on_terminal = Path(__file__).resolve().parent.parent / "e2e/support/on_terminal.py"
    answering = [sys.executable, str(on_terminal), "y", *command("run", "Go")]
    subprocess.run(answering, cwd=ROOT / "served", env=ENV, stdin=subprocess.DEVNULL, check=True)


def main() -> None:
    ROOT.mkdir()
    server = HTTPServer(("127.0.0.1", 0), Model)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    url = f"http://127.0.0.1:{server.server_port}/v1"
    write("state/settings.toml", SETTINGS.format(url=url))
    record_grants(url)
    before = {"work": record_calls(), "killed": [record_kill()], "disputed": [record_conflicts()]}
    record_compaction()
    record_installs()
    record_servers()

    journal = {}
    for folder, trees in before.items():
        listed = json.loads(run(folder, "changes", "--list", "--json"))
        diffs = [json.loads(run(folder, "changes", each["id"], "--json")) for each in listed]
        journal[folder] = {"list": listed, "diffs": diffs, "before": trees}
    printed = {
        "grants": json.loads(run("office", "grant", "--json")),
        "log": json.loads(run("office", "log", "--all", "--json", "-n", "1000")),
        "journal": journal,
    }
    stored = {"root": str(ROOT), "model": url, "time": int(time.time()), "entries": snapshot("")}
    for name, value in [("stored.json", stored), ("expected.json", printed)]:
        (OUTPUT / name).write_text(json.dumps(value, indent=1, ensure_ascii=False) + "\n", "utf-8")
    shutil.rmtree(ROOT)


if __name__ == "__main__":
    main()

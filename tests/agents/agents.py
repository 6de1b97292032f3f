"""Has each agent run a skill's script, without `setup` and then with it. The agents have no network but loopback."""

import json
import os
import subprocess
import sys
import tempfile
import threading
from pathlib import Path

from model import Model

# In a network namespace of its own, so it is always free.
PORT = 8700
URL = f"http://127.0.0.1:{PORT}"
COMMAND = "python3 .agents/skills/demo/scripts/mark.py"
SCRIPT = """import os, sys
open("mark.txt", "w").write(f"{sys.platform} {os.path.exists('../secret')}")
print("marked on", sys.platform)
"""
CODEX_SETTINGS = f"""# The model is the test's.
model = "scripted"
model_provider = "scripted"

[model_providers.scripted]
name = "scripted"
base_url = "{URL}/v1"
"""
OPENCODE_PROVIDER = {"npm": "@ai-sdk/openai-compatible", "options": {"baseURL": f"{URL}/v1"}, "models": {"m": {}}}
GEMINI_SETTINGS = {
    "security": {"auth": {"selectedType": "gemini-api-key"}, "folderTrust": {"enabled": False}},
    "privacy": {"usageStatisticsEnabled": False},
}
# The file and the settings that lead each agent to the model, and its command line.
AGENTS = {
    "codex": (".codex/config.toml", CODEX_SETTINGS, ".bin/codex exec --sandbox workspace-write Go"),
    "opencode": (
        ".config/opencode/opencode.json",
        json.dumps({"provider": {"scripted": OPENCODE_PROVIDER}, "model": "scripted/m"}, indent=2),
        f"opencode-linux-{'x64' if os.uname().machine == 'x86_64' else 'arm64'}/bin/opencode run Go",
    ),
    "gemini": (
        ".gemini/settings.json",
        json.dumps(GEMINI_SETTINGS, indent=2),
        ".bin/gemini --yolo --model gemini-2.5-flash --prompt Go",
    ),
}
ENVIRONMENT = {
    "GEMINI_API_KEY": "none",
    "GOOGLE_GEMINI_BASE_URL": URL,
    "OPENCODE_DISABLE_MODELS_FETCH": "1",
    "npm_config_offline": "true",
}


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


def converse(command):
    """Runs inside the namespace, and prints what the model saw."""
    model = Model(PORT, COMMAND, "demo")
    threading.Thread(target=model.serve_forever, daemon=True).start()
    subprocess.run(command, stdin=subprocess.DEVNULL, stdout=sys.stderr, timeout=300, check=True)
    print(json.dumps({"tools": model.tools, "results": model.results}))


def check(agent, binary, modules, folder, flags):
    home, project = folder / "home", folder / "project"
    settings_file, settings, line = AGENTS[agent]
    if agent == "codex":
        settings += f'\n[projects."{project}"]\ntrust_level = "trusted"\n'
    write(home / settings_file, settings)
    write(folder / "secret", "")
    write(project / ".agents/skills/demo/SKILL.md", f"---\nname: demo\ndescription: Marks.\n---\nRun `{COMMAND}`.\n")
    write(project / ".agents/skills/demo/scripts/mark.py", SCRIPT)
    mark = project / "mark.txt"
    env = {name: os.environ[name] for name in ("PATH", "WASM_SKILL_CACHE")} | {"HOME": str(home)} | ENVIRONMENT

    def run(*command):
        ended = subprocess.run(command, cwd=project, env=env, input="", capture_output=True, text=True, check=False)
        assert ended.returncode == 0, (command, ended.stdout, ended.stderr)
        return ended.stdout

    def talk():
        program, *arguments = line.split()
        isolated = ["bwrap", "--unshare-net", "--unshare-pid", "--dev-bind", "/", "/", "--proc", "/proc"]
        return json.loads(run(*isolated, sys.executable, "-B", __file__, "--converse", modules / program, *arguments))

    run("git", "init")
    run(binary, "setup", agent, *flags)
    seen = talk()
    assert mark.exists() and mark.read_text() == "wasi False", seen
    assert "marked on wasi" in seen["results"][-1], seen
    assert any("wasm" in name and name.endswith("activate_skill") for name in seen["tools"]), seen
    assert "connected, with its hook" in run(binary, "doctor")
    run(binary, "undo")
    assert not mark.exists()
    way = "rewritten" if len(seen["results"]) == 1 else "denied, and run through MCP"

    run(binary, "setup", agent, "--remove", *flags)
    seen = talk()
    assert mark.exists() and mark.read_text() == "linux True", seen
    print(f"{' '.join([agent, *flags])}: {way}; undone; native again after --remove", flush=True)


def main():
    if sys.argv[1] == "--converse":
        return converse(sys.argv[2:])
    binary, modules, *agents = sys.argv[1:]
    # With the real home folder, which says where packages come from.
    subprocess.run([binary, "runtime", "install", "python"], check=True)
    for agent in agents or AGENTS:
        for flags in ([], ["--project"]):
            with tempfile.TemporaryDirectory() as folder:
                check(agent, binary, Path(modules), Path(folder).resolve(), flags)


if __name__ == "__main__":
    main()

"""Has the host install and mount packages. It decides what is allowed, and which versions bind."""

import contextlib
import json
import os
import sys
from collections.abc import Sequence

from . import causes, host, linked, variables

ROOT = host.PACKAGES

# These carry a program's requirements, and the script near which others are declared, to the Pythons below it.
_WITH = "WASM_SKILL_PYTHON_WITH"
_SCRIPT = "WASM_SKILL_PYTHON_SCRIPT"

# The sets from which a snapshot has imported, even while they are not on `sys.path`.
held_folders: list[str] = []


class _Program:
    # The main script, near which the host looks for declarations.
    script: str | None = None
    # The requirements that it and its ancestors were started with, a line each.
    started_with = ""
    # What `pip install` had been given when `sys.path` was last brought up to date.
    pip: Sequence[str] = ()


def skill_folders() -> list[str]:
    skill = host.skill_dir()
    return [skill, f"{skill}/scripts"] if skill else []


def _is_in_skill(script: str | None) -> bool:
    skill = host.skill_dir()
    return bool(skill and script and script.startswith(skill + "/"))


def begin(script: str | None) -> None:
    """Takes over what the parent has passed on."""
    inherited = variables.pop(_SCRIPT)
    _Program.script = script if _is_in_skill(script) else inherited
    _Program.started_with = variables.pop(_WITH) or ""


def environment() -> dict[str, str]:
    """What a child needs in order to get the same versions."""
    variables = {_WITH: _Program.started_with} if _Program.started_with else {}
    if _Program.script and os.path.dirname(_Program.script) not in skill_folders():
        variables[_SCRIPT] = _Program.script
    return variables


def _ask(topic: str, pip: Sequence[str], **details: object) -> str:
    """Makes the folder that the host answers with importable, and gives the rest of its answer. Raises `OSError`."""
    loaded = [folder for folder in sys.path if isinstance(folder, str) and folder.startswith(ROOT)]
    wish = {"script": _Program.script, "started_with": _Program.started_with, "pip": pip, **details}
    wish["loaded"] = loaded + held_folders
    wish["has_native_packages"] = linked.has_packages()
    payload = json.dumps(wish, ensure_ascii=False).encode(errors="replace")
    folder, _, rest = host.ask(topic, payload).decode().partition("\n")
    if folder and folder not in sys.path:
        # Sets differ only where a later `pip install` has chosen another version.
        sys.path.insert(sys.path.index(loaded[0]) if loaded and topic == "pip" else len(sys.path), folder)
    return rest


def for_start(requirements: Sequence[str], source: bytes) -> None:
    """Installs what `uv run --with` and the script's header ask for. Raises `OSError`."""
    header = source.decode(errors="replace") if b"# /// script" in source else ""
    if requirements or header:
        own = _ask("start", _pip_installed(), header=header, **{"with": "\n".join(requirements)})
        _Program.started_with = f"{own}\n{_Program.started_with}".strip()


def for_import(module: str, by_name_only: bool, upcoming: Sequence[str]) -> None:
    """Installs the package that holds `module`, if there is one. Raises `OSError`."""
    _ask("import", _pip_installed(), module=module, by_name_only=by_name_only, upcoming=upcoming)


def _pip_record() -> str:
    """The private home folder lasts for a conversation, and so does what `pip install` did."""
    return os.path.expanduser("~/.cache/pip-installed.jsonl")


def _pip_installed() -> list[str]:
    """Newest first. The record is only a list of wishes: the host checks each of them against the grants again."""
    with contextlib.suppress(OSError, ValueError), open(_pip_record(), encoding="utf-8") as record:
        return [str(json.loads(line)) for line in reversed(record.readlines())]
    return []


def pip_install(requirements: str) -> None:
    wishes = [requirements, *_pip_installed()]
    _ask("pip", wishes, is_new=True)
    _Program.pip = wishes
    os.makedirs(os.path.dirname(_pip_record()), exist_ok=True)
    with open(_pip_record(), "a", encoding="utf-8") as record:
        print(json.dumps(requirements), file=record)


def may_have_run_pip() -> bool:
    """Since the program began. The host has allowed for what was installed before."""
    return bool(_Program.pip) or (host.has_spawned and bool(_pip_installed()))


def add_pip_installed() -> None:
    wishes = _pip_installed()
    if wishes and wishes != _Program.pip:
        _Program.pip = wishes
        try:
            _ask("pip", wishes)
        except OSError as error:
            causes.programs["pip"] = str(error.strerror)

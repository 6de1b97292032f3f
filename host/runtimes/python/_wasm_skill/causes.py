"""Why a module or a program could not be had. A script that notices tends to give advice that cannot help here."""

import sys

_MAX_SHOWN = 5

modules: dict[str, str] = {}
programs: dict[str, str] = {}


def report() -> str:
    """The lines that follow a failed script's own. A module that was imported in the end is no cause."""
    causes = [*(cause for name, cause in modules.items() if name not in sys.modules), *programs.values()]
    return "".join(f"wasm-skill: {cause}\n" for cause in list(dict.fromkeys(causes))[-_MAX_SHOWN:])

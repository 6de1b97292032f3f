"""Why a module or a program could not be had. A script that notices tends to give advice that cannot help here."""

import sys

_MAX_SHOWN = 5

modules: dict[str, str] = {}
programs: dict[str, str] = {}
# The modules that a native Python could have had. A script that goes on without one may give another result.
worth_telling: set[str] = set()


def report(has_failed: bool) -> str:
    """The lines that follow a script's own. A module that was imported in the end is no cause."""
    missing = [name for name in modules if name not in sys.modules and (has_failed or name in worth_telling)]
    causes = [*(modules[name] for name in missing), *(programs.values() if has_failed else ())]
    return "".join(f"wasm-skill: {cause}\n" for cause in list(dict.fromkeys(causes))[-_MAX_SHOWN:])

"""`python -m venv`, so that instructions that start with it get further.

Packages are the host's business, and any `bin/python` or `bin/pip` is the sandbox's own. That leaves `bin/activate`.
"""

import argparse
from pathlib import Path


def create(env_dir: str | Path, *unused: object, **ignored: object) -> None:
    activate = Path(env_dir, "bin", "activate")
    # An environment that is there is the user's own.
    if not activate.exists():
        activate.parent.mkdir(parents=True, exist_ok=True)
        activate.write_text(
            "# The wasm-skill sandbox has one Python, which needs no activation.\ndeactivate() { :; }\n"
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="venv", allow_abbrev=False)
    parser.add_argument("folder", nargs="?", default=".venv")
    parser.add_argument("--python", "-p", "--prompt")
    create(parser.parse_known_args()[0].folder)

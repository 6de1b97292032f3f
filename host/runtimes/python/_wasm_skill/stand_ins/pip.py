"""`pip`, for the commands that skills' instructions give. The host decides what may be installed, and installs it."""

import argparse
import importlib.metadata
import os
import sys

from _wasm_skill import host, installs

# Options that change nothing here.
_HARMLESS = """
    -U --upgrade --user --system --break-system-packages --no-cache-dir --no-input --force-reinstall
    --disable-pip-version-check --no-warn-script-location --prefer-binary --no-build-isolation --no-compile --compile
    -v --verbose --no-color --require-virtualenv -I --ignore-installed --no-python-version-warning --no-warn-conflicts
    --no-cache --no-progress --isolated --dev --use-pep517
"""
_HARMLESS_WITH_VALUE = """
    --progress-bar --root-user-action --upgrade-strategy --timeout --default-timeout --retries --only-binary --cache-dir
    --python -p
"""


def _read(path: str) -> str:
    """Instructions name `requirements.txt` as if the skill's folder were the working directory."""
    skill = host.skill_dir()
    if skill and not os.path.exists(path):
        path = os.path.join(skill, path)
    with open(path, encoding="utf-8-sig") as file:
        return file.read()


def _install(names: list[str], files: list[str], quiet: bool) -> int:
    try:
        requirements = "\n".join([*names, *map(_read, files)])
    except (OSError, UnicodeError) as error:
        print(f"pip: cannot read the requirements: {error}", file=sys.stderr)
        return 1
    try:
        installs.pip_install(requirements)
    except OSError as error:
        print(f"pip: {error.strerror}", file=sys.stderr)
        return 126 if isinstance(error, PermissionError) else 1
    if not quiet:
        print("Successfully installed", *(f"{name}-{version}" for name, version in _installed().items()))
    return 0


def _installed() -> dict[str, str]:
    installs.add_pip_installed()
    return dict(sorted((found.name, found.version) for found in importlib.metadata.distributions()))


def main(args: list[str] | None = None) -> int:
    parser = argparse.ArgumentParser(prog="pip", allow_abbrev=False)
    parser.add_argument("command", choices=["install", "list", "freeze", "show"])
    parser.add_argument("names", nargs="*")
    parser.add_argument("-r", "--requirement", action="append", default=[])
    parser.add_argument("-q", "--quiet", action="count")
    parser.add_argument("-V", "--version", action="version", version="pip (the wasm-skill sandbox's own)")
    parser.add_argument(*_HARMLESS.split(), action="count", help=argparse.SUPPRESS)
    parser.add_argument(*_HARMLESS_WITH_VALUE.split(), help=argparse.SUPPRESS)
    line, others = parser.parse_known_intermixed_args(args)
    if others:
        print(f"pip: `{others[0]}` is refused: packages come by name, from the user's own index", file=sys.stderr)
        return 126
    if line.command == "install":
        if not line.names and not line.requirement:
            parser.error("name a package to install")
        return _install(line.names, line.requirement, bool(line.quiet))
    if line.command == "show":
        installs.add_pip_installed()
        for name in line.names:
            try:
                print(f"Name: {name}\nVersion: {importlib.metadata.version(name)}")
            except importlib.metadata.PackageNotFoundError:
                print(f"WARNING: Package(s) not found: {name}", file=sys.stderr)
                return 1
    else:
        for name, version in _installed().items():
            print(name, version, sep="==" if line.command == "freeze" else " ")
    return 0


if __name__ == "__main__":
    sys.exit(main())

#!/usr/bin/env python3
"""Cross-compiles Python's native packages for the sandbox, into packs/. See docs/native-build.md."""

import argparse
import os
import platform
import re
import sys
from pathlib import Path

from native_build import packs
from native_build.recipes import (
    cryptography,
    fonts,
    lxml,
    matplotlib,
    numpy,
    pandas,
    pillow,
    pyo3_packages,
    regex,
    stdlib,
)
from native_build.steps import Step, perform
from native_build.workspace import PROJECT, BuildError, Workspace

PACKAGES = [
    stdlib.STDLIB,
    fonts.FONTS,
    lxml.LXML,
    pillow.PILLOW,
    numpy.NUMPY,
    regex.REGEX,
    pandas.PANDAS,
    matplotlib.MATPLOTLIB,
    matplotlib.CONTOURPY,
    matplotlib.KIWISOLVER,
    pyo3_packages.PYDANTIC_CORE,
    pyo3_packages.JITER,
    pyo3_packages.RPDS,
    cryptography.CFFI,
    cryptography.CRYPTOGRAPHY,
]


def build(root: Path, packages: list[Step], jobs: int) -> None:
    if (platform.system(), platform.machine()) != ("Linux", "x86_64"):
        raise BuildError("The pinned compiler runs only on Linux for x86-64.")
    if not all(re.fullmatch(r"[\w./+-]+", str(folder)) for folder in (root, PROJECT)):
        raise BuildError("The paths of the checkout and the work folder may hold only letters, digits and _./+-")
    if root.is_relative_to(PROJECT.parents[2]):
        raise BuildError("Choose a work folder outside the checkout, or cargo takes its crates for ours.")
    for package in packages:
        for step in package.with_needs():
            perform(step, root, jobs)
        packs.publish(package, Workspace(root, package.name, jobs))


def check() -> None:
    if faults := packs.faults(PACKAGES):
        remedy = "Run host/runtimes/python-native/build.py WORK_FOLDER, and commit packs/."
        raise BuildError("\n".join([*faults, remedy]))


def main() -> None:
    names = [package.name for package in PACKAGES]
    parser = argparse.ArgumentParser(description=__doc__)
    action = parser.add_mutually_exclusive_group(required=True)
    action.add_argument("folder", nargs="?", type=Path, help="the work folder: empty, or that of an earlier build")
    action.add_argument("--check", action="store_true", help="build nothing; fail unless the packs are fresh")
    parser.add_argument("--only", nargs="+", choices=names, default=names, metavar="PACKAGE", help=", ".join(names))
    parser.add_argument("--jobs", type=int, default=os.cpu_count() or 1, help="compilers to run at once")
    arguments = parser.parse_args()
    try:
        if arguments.check:
            check()
        else:
            chosen = [package for package in PACKAGES if package.name in arguments.only]
            build(arguments.folder.resolve(), chosen, arguments.jobs)
    except BuildError as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()

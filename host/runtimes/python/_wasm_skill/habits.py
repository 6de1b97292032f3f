"""What nearly every script does first, done once at build time so that it is quick in each call."""

import argparse
import csv
import dataclasses
import io
import itertools
import json
import os
import pathlib
import re
import sys
from typing import Any

from . import command_line
from .patching import replace

_FORMATTERS = "HelpFormatter RawDescriptionHelpFormatter RawTextHelpFormatter ArgumentDefaultsHelpFormatter"
# Python specialises a function's instructions only once it has run a few times.
_ROUNDS = 12


def _share_checking_formatters() -> None:
    """argparse makes two formatters for each argument only to check it, and each looks at the terminal."""
    shared = {kind: kind(prog="script") for kind in map(vars(argparse).__getitem__, _FORMATTERS.split())}
    parser: Any = argparse.ArgumentParser
    make, checks = parser._get_formatter, {parser.add_argument.__code__, parser._check_help.__code__}

    def _get_formatter(self: Any) -> Any:
        is_check = sys._getframe(1).f_code in checks and type(self.formatter_class) is type
        return (is_check and shared.get(self.formatter_class)) or make(self)

    replace(parser, _get_formatter=_get_formatter)


def _compile_patterns_of_arguments() -> None:
    for count in (1, 2, 3):
        for amounts in itertools.product((None, "?", "*", "+") if count < 3 else (None, "?"), repeat=count):
            parser = argparse.ArgumentParser(prog="script")
            for name, amount in zip("abc", amounts, strict=False):
                parser.add_argument(name, nargs=amount)
            parser.parse_args(["x"] * count)


def _act_like_a_script() -> None:
    parser = argparse.ArgumentParser(prog="script", description="Text.")
    parser.add_argument("--output", "-o", default="text", choices=["text", "json"], help="Text.")
    parser.add_argument("--json", action="store_true", help="Text.")
    parser.add_argument("--rate", type=float, nargs="+")
    parser.add_subparsers(dest="command").add_parser("run", help="Text.").add_argument("input")
    parser.parse_args(["--rate", "1", "--output", "json", "--json", "run", "a"])
    parser.format_help()

    @dataclasses.dataclass
    class Row:
        name: str
        tags: list[str] = dataclasses.field(default_factory=list)

    rows = [dataclasses.asdict(Row(row["name"])) for row in csv.DictReader(io.StringIO("name\na\n"))]
    _ = os.path.abspath(os.path.join(os.path.dirname("/a/b"), "c")), command_line.parse(["-u", "a.py", "b"])
    json.loads(json.dumps(rows, indent=2))
    _ = (pathlib.Path("a") / "b.txt").with_suffix(".md").parent.name, re.sub(r"\s+", " ", "a  b")


def install() -> None:
    # Python ships no translations, and looking for them costs several file lookups for each message.
    replace(argparse, _=lambda message: message)
    _share_checking_formatters()
    _compile_patterns_of_arguments()
    for _ in range(_ROUNDS):
        _act_like_a_script()

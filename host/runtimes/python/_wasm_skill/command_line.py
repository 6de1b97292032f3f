"""Reads the command line of `python3`. `host/src/languages/python/command.rs` finds the script by the same rules."""

from dataclasses import dataclass, field

USAGE = "usage: python3 [option] ... [-c cmd | -m mod | file | -] [arg] ..."


@dataclass
class CommandLine:
    # `-c`, `-m`, `-` for stdin, or else the path of a script.
    target: str = "-"
    # The operand of `-c` or `-m`.
    operand: str = ""
    args: list[str] = field(default_factory=list)
    # The options that take no value, as letters, with repeats.
    flags: str = ""
    warnings: list[str] = field(default_factory=list)
    # The operands of `-X with=REQUIREMENT`, which is how the host passes on `uv run --with`.
    requirements: list[str] = field(default_factory=list)


def parse(args: list[str]) -> CommandLine:
    """Raises `ValueError` for a command line that `python3` would not accept."""
    line = CommandLine()
    rest = list(args)
    while rest and rest[0].startswith("-") and rest[0] != "-":
        option = rest.pop(0)
        if option == "--":
            break
        letters = {"--version": "V", "--help": "h"}.get(option, option[1:])
        for index, letter in enumerate(letters, 1):
            if letter in "bBdEhiIOPqRsSuvV":
                line.flags += letter
                continue
            if letter not in "cmWX":
                raise ValueError(f"Unknown option: {option}")
            if not letters[index:] and not rest:
                raise ValueError(f"Argument expected for the -{letter} option")
            value = letters[index:] or rest.pop(0)
            if letter in "cm":
                line.target, line.operand, line.args = f"-{letter}", value, rest
                return line
            if letter == "W":
                line.warnings.append(value)
            elif value.startswith("with="):
                line.requirements.append(value.removeprefix("with="))
            break
    if rest:
        line.target, *line.args = rest
    return line

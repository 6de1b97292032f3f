"""`grp`, for a system whose one user has a group of the same name."""

import os
from typing import NamedTuple

from _wasm_skill.system import USER_ID


class struct_group(NamedTuple):
    gr_name: str
    gr_passwd: str
    gr_gid: int
    gr_mem: list[str]


def getgrall() -> list[struct_group]:
    return [struct_group(os.getlogin(), "x", USER_ID, [])]


def getgrgid(id: int) -> struct_group:
    if id != USER_ID:
        raise KeyError(f"getgrgid(): gid not found: {id}")
    return getgrall()[0]


def getgrnam(name: str) -> struct_group:
    if name != os.getlogin():
        raise KeyError(f"getgrnam(): name not found: {name!r}")
    return getgrall()[0]

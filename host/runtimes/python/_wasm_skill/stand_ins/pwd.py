"""`pwd`, for a system with one user."""

import os
from typing import NamedTuple

from _wasm_skill.system import USER_ID


class struct_passwd(NamedTuple):
    pw_name: str
    pw_passwd: str
    pw_uid: int
    pw_gid: int
    pw_gecos: str
    pw_dir: str
    pw_shell: str


def getpwall() -> list[struct_passwd]:
    return [struct_passwd(os.getlogin(), "x", USER_ID, USER_ID, "", os.environ.get("HOME", "/"), "/bin/bash")]


def getpwuid(uid: int, /) -> struct_passwd:
    if uid != USER_ID:
        raise KeyError(f"getpwuid(): uid not found: {uid}")
    return getpwall()[0]


def getpwnam(name: str, /) -> struct_passwd:
    if name != os.getlogin():
        raise KeyError(f"getpwnam(): name not found: {name!r}")
    return getpwall()[0]

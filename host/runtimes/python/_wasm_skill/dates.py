"""The `strftime` directives of the GNU C library. WASI's returns an empty string for a pattern that has one."""

import re
import time
from typing import Any

from .patching import replace

_strftime = time.strftime
_DIRECTIVE = re.compile(r"%([-_0^]?)([EO]?)(.?)", re.DOTALL)
_KNOWN = "aAbBcCdDeFgGhHIjmMnprRsStTuUVwWxXyYzZ%"


def _format(pattern: str, fields: Any = None) -> str:
    fields = fields or time.localtime()

    def expand(directive: re.Match[str]) -> str:
        flag, _, letter = directive.groups()
        if letter in ("k", "l"):
            return _strftime(f"%{flag.strip('^') or '_'}{'H' if letter == 'k' else 'I'}", fields)
        if letter == "P":
            return _strftime("%p", fields).lower()
        if not letter or letter not in _KNOWN:
            return directive[0]
        return _strftime(f"%{letter}", fields).upper() if flag == "^" else _strftime(f"%{flag}{letter}", fields)

    return _strftime(pattern, fields) or _DIRECTIVE.sub(expand, pattern)


def install() -> None:
    replace(time, strftime=_format)

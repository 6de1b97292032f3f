"""The functions of wit/world.wit. Import at the top: only what the build has loaded is in the component."""

import os
from pathlib import Path

import wit_world
from componentize_py_types import Err
from wit_world.imports import context


class WitWorld(wit_world.WitWorld):
    def count(self, path: str) -> wit_world.Counts:
        os.chdir(context.working_dir())
        try:
            text = Path(path).read_text(encoding="utf-8-sig")
        except (OSError, UnicodeError) as error:
            raise Err(f"cannot read {path}: {error}") from error
        return wit_world.Counts(lines=len(text.splitlines()), words=len(text.split()))

"""A typed skill for componentize-py, whose world is in greeter.wit."""

import os

import wit_world
from componentize_py_types import Err
from wit_world.imports import context


class WitWorld(wit_world.WitWorld):
    def greet(self, path, times):
        os.chdir(context.working_dir())
        try:
            with open(path, encoding="utf-8") as file:
                return [f"Hello, {file.read().strip()}!"] * times
        except OSError as error:
            raise Err(f"cannot read {path}") from error

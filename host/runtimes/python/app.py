"""The component's entry point. Importing it happens once, at build time, and the resulting memory is the snapshot."""

from _wasm_skill import runner, snapshot


class WitWorld:
    """The exports of the world `interpreter`."""

    def interpret(self, args: list[str], env: list[tuple[str, str]], cwd: str) -> int:
        return runner.interpret(args, env, cwd)


snapshot.prepare()

"""The work folder, and the running of programs in it."""

import os
import shlex
import subprocess
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

PROJECT = Path(__file__).resolve().parent.parent
MODULE_SUFFIX = ".cpython-314-wasm32-wasi.so"
# Settings of the user's shell that would change what is compiled.
IGNORED_VARIABLES = {
    *("CC", "CXX", "AR", "CFLAGS", "CXXFLAGS", "CPPFLAGS", "LDFLAGS", "CPATH", "PKG_CONFIG_PATH", "PYTHONPATH"),
    *("RUSTFLAGS", "CARGO_ENCODED_RUSTFLAGS", "CARGO_BUILD_BUILD_DIR"),
}

Argument = str | Path


class BuildError(Exception):
    """A failure with a message for the person who runs the build."""


@dataclass(frozen=True)
class Workspace:
    """The work folder, as one step sees it."""

    root: Path
    step: str
    jobs: int

    @property
    def prefix(self) -> Path:
        """Where steps put the headers and libraries that later steps use."""
        return self.root / "prefix"

    @property
    def build(self) -> Path:
        return self.root / "build" / self.step

    @property
    def output(self) -> Path:
        """The step's finished modules, and the licences that only its build can list."""
        return self.root / "output" / self.step

    @property
    def log(self) -> Path:
        return self.root / "logs" / f"{self.step}.log"

    @property
    def python(self) -> Path:
        return self.root / "python/bin/python"

    @property
    def site_packages(self) -> Path:
        return self.root / "python/lib/python3.14/site-packages"

    def source(self, name: str) -> Path:
        return self.root / "src" / name

    def tool(self, name: str) -> Path:
        return self.root / "bin" / name

    def library(self, name: str) -> Path:
        return self.prefix / "lib" / f"lib{name}.a"

    def run(
        self,
        *command: Argument,
        cwd: Path | None = None,
        env: Mapping[str, Argument] | None = None,
        check: bool = True,
        capture: bool = False,
    ) -> str:
        """Runs a program. What it prints goes to the step's log, unless `capture` asks for its standard output."""
        environment: dict[str, Argument] = {
            **{name: value for name, value in os.environ.items() if name not in IGNORED_VARIABLES},
            "PATH": os.pathsep.join([str(self.root / "bin"), str(self.python.parent), os.environ["PATH"]]),
            "PKG_CONFIG_LIBDIR": self.prefix / "lib/pkgconfig",
            "SOURCE_DATE_EPOCH": "0",
            "PYTHONHASHSEED": "0",
            "PYTHONDONTWRITEBYTECODE": "1",
            **(env or {}),
        }
        self.log.parent.mkdir(parents=True, exist_ok=True)
        with self.log.open("a") as log:
            print("$", shlex.join(map(str, command)), file=log, flush=True)
            stdout = subprocess.PIPE if capture else log
            try:
                result = subprocess.run(
                    command, cwd=cwd, env=environment, stdin=subprocess.DEVNULL, stdout=stdout, stderr=log, text=True
                )
            except FileNotFoundError as error:
                raise BuildError(f"{error.filename} is missing. docs/native-build.md lists what to install.") from None
        if check and result.returncode != 0:
            raise BuildError(f"{Path(command[0]).name} failed in the step {self.step}. See {self.log}")
        return result.stdout or ""

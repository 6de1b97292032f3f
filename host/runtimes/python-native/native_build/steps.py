"""Steps of the build, and the stamps that let an interrupted build go on."""

import hashlib
import inspect
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from . import fetch, files, sources
from .workspace import PROJECT, Workspace

# Build tools do not notice a change in these, so after one every step starts from nothing.
COMPILER_FILES = ("toolchain/wasi-cc", "toolchain/libcxx_config.h")
# These shape every step's output.
SHARED_FILES = ("native_build/compiling.py", "native_build/cargo.py")


@dataclass(frozen=True)
class Step:
    name: str
    run: Callable[[Workspace], None]
    sources: tuple[str, ...] = ()
    needs: tuple["Step", ...] = ()
    # Files of this project that the step reads, besides its recipe and its sources' patches.
    reads: tuple[str, ...] = ()

    def with_needs(self) -> list["Step"]:
        """This step, after all that it needs."""
        ordered = [step for need in self.needs for step in need.with_needs()]
        return [*dict.fromkeys(ordered), self]

    def inputs(self) -> dict[str, str]:
        """The hash of every source and file that goes into this step or one that it needs."""
        hashes = {}
        for step in self.with_needs():
            paths = [Path(inspect.getfile(step.run)), *(PROJECT / name for name in (*SHARED_FILES, *step.reads))]
            for name in step.sources:
                source = sources.manifest()[name]
                hashes[f"{name} {source.version}"] = source.sha256
                paths += source.patches
            for path in paths:
                hashes[path.relative_to(PROJECT).as_posix()] = files.digest(path)
        return dict(sorted(hashes.items()))

    def fingerprint(self) -> str:
        return hashlib.sha256(repr(self.inputs()).encode()).hexdigest()


def perform(step: Step, root: Path, jobs: int) -> None:
    """Runs the step, unless it has been finished with the same inputs."""
    stamp = root / "stamps" / step.name
    fingerprint = step.fingerprint()
    if stamp.exists() and stamp.read_text() == fingerprint:
        return
    print(f"{step.name}: building", flush=True)
    started = time.monotonic()
    work = Workspace(root, step.name, jobs)
    stamp.unlink(missing_ok=True)
    work.log.unlink(missing_ok=True)
    _prepare_folders(work)
    for name in step.sources:
        _provide(work, sources.manifest()[name])
    step.run(work)
    files.write(stamp, fingerprint)
    print(f"{step.name}: done in {time.monotonic() - started:.0f} s", flush=True)


def _prepare_folders(work: Workspace) -> None:
    compiler = " ".join(files.digest(PROJECT / name) for name in COMPILER_FILES)
    compiler += "".join(f" {source.sha256}" for source in sources.manifest().values() if source.via == "deb")
    marker = work.build / "compiler"
    if not marker.exists() or marker.read_text() != compiler:
        files.emptied(work.build)
        files.write(marker, compiler)
    files.emptied(work.output)


def _provide(work: Workspace, source: sources.Source) -> None:
    if source.via == "conda":
        fetch.conda_environment(work, source)
    elif source.via != "tool":
        wanted = " ".join([source.sha256, *map(files.digest, source.patches)])
        stamp = work.root / "stamps/sources" / source.name
        if not stamp.exists() or stamp.read_text() != wanted:
            stamp.unlink(missing_ok=True)
            sources.unpack(work, source, fetch.download(work, source))
            files.write(stamp, wanted)

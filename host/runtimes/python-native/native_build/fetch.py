"""Gets each source by its package name, with the user's own clients and mirrors."""

import json
import os
import shutil
import tempfile
from pathlib import Path

from . import files
from .sources import Source, manifest
from .workspace import BuildError, Workspace

DEBIAN_KEYS = "/usr/share/keyrings/debian-archive-keyring.gpg"


def download(work: Workspace, source: Source) -> Path:
    """The source's file in `downloads`, fetched unless it is there. The caller checks its hash."""
    target = work.root / "downloads" / source.file
    if target.exists():
        return target
    target.parent.mkdir(exist_ok=True)
    clients = {"deb": _deb, "deb-src": _deb_source, "wheel": _wheel, "sdist": _sdist, "crate": _crate}
    with tempfile.TemporaryDirectory(dir=work.root) as name:
        scratch = Path(name)
        clients[source.via](work, source, scratch)
        if not (scratch / source.file).exists():
            raise BuildError(f"{source.file} could not be fetched. See {work.log}, or put a copy in {target.parent}")
        (scratch / source.file).rename(target)
    return target


def conda_environment(work: Workspace, source: Source) -> None:
    folder = work.root / source.name
    record = folder / "conda-meta" / f"{source.package}-{source.version.replace('=', '-')}.json"
    if not record.exists():
        wanted = ["pip"] if source.package == "python" else ["--no-deps"]
        channel = ["--override-channels", "--channel", "conda-forge"]
        package = f"{source.package}={source.version}"
        work.run("micromamba", "create", "--yes", "--prefix", folder, *channel, *wanted, package)
    source.verify(json.loads(record.read_text())["sha256"])


def install_tools(work: Workspace, tools: list[Source]) -> None:
    requirements = work.build / "requirements.txt"
    files.write(requirements, "".join(f"{t.package}=={t.version} --hash=sha256:{t.sha256}\n" for t in tools))
    work.run(work.python, "-m", "pip", "install", "--only-binary=:all:", "--require-hashes", "-r", requirements)


def _apt(work: Workspace) -> list[str]:
    """apt-get with package lists of its own, for the pinned suites, on the mirrors that the system uses."""
    folder = work.root / "apt"
    settings = {
        "Dir::Etc::SourceList": folder / "sources.list",
        "Dir::Etc::SourceParts": folder / "parts",
        "Dir::State::Lists": folder / "lists",
        "Dir::Cache": folder / "cache",
        "Acquire::Languages": "none",
    }
    command = ["apt-get", "--quiet", *(f"--option={name}={value}" for name, value in settings.items())]

    listing = work.run("apt-get", "indextargets", "--format", "$(LABEL)|$(REPO_URI)", capture=True)
    mirrors = dict(line.split("|", 1) for line in listing.splitlines())
    lines = ""
    for kind, suite in sorted({(source.via, source.suite) for source in manifest().values() if source.suite}):
        label = "Debian-Security" if suite.endswith("-security") else "Debian"
        if label not in mirrors:
            raise BuildError(f"apt knows no {label} mirror. Add one to its sources and run `apt-get update`.")
        lines += f"{kind} [signed-by={DEBIAN_KEYS}] {mirrors[label]} {suite} main\n"

    updated = folder / "updated"
    if not updated.exists() or updated.read_text() != lines:
        for name in ("parts", "lists/partial", "cache/archives/partial"):
            (folder / name).mkdir(parents=True, exist_ok=True)
        files.write(folder / "sources.list", lines)
        work.run(*command, "update", "--error-on=any")
        files.write(updated, lines)
    return command


def _deb(work: Workspace, source: Source, scratch: Path) -> None:
    work.run(*_apt(work), "download", f"{source.package}={source.version}", cwd=scratch, check=False)


def _deb_source(work: Workspace, source: Source, scratch: Path) -> None:
    # Only the upstream tarball is wanted, so it is no failure if a mirror lacks Debian's own files.
    options = ["--only-source", "--download-only"]
    work.run(*_apt(work), "source", *options, f"{source.package}={source.version}", cwd=scratch, check=False)


def _wheel(work: Workspace, source: Source, scratch: Path) -> None:
    options = ["--no-deps", "--only-binary=:all:", f"--dest={scratch}"]
    work.run(work.python, "-m", "pip", "download", *options, f"{source.package}=={source.version}")


def _sdist(work: Workspace, source: Source, scratch: Path) -> None:
    # pip cannot fetch an sdist without running its build backend. In an environment with no backend it unpacks the
    # archive and fails, and --no-clean keeps the tree. So nothing of the package runs before its hash is checked.
    bare = work.root / "bare-python"
    if not (bare / "bin/pip").exists():
        work.run(work.python, "-m", "venv", bare)
    options = ["--no-deps", "--no-binary=:all:", "--no-build-isolation", "--use-pep517", "--no-clean"]
    package = f"{source.package}=={source.version}"
    work.run(bare / "bin/pip", "download", *options, package, cwd=scratch, env={"TMPDIR": scratch}, check=False)
    for tree in list(scratch.glob("pip-download-*/*")):
        tree.rename(scratch / source.file)


def _crate(work: Workspace, source: Source, scratch: Path) -> None:
    work.run("cargo", "info", f"{source.package}@{source.version}", cwd=scratch)
    for archive in cargo_home().glob(f"registry/cache/*/{source.file}"):
        shutil.copy(archive, scratch)


def cargo_home() -> Path:
    return Path(os.environ.get("CARGO_HOME", Path.home() / ".cargo"))

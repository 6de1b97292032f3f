"""The pinned inputs of sources.toml: checked, unpacked and patched."""

import shutil
import tomllib
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from . import files
from .workspace import PROJECT, BuildError, Workspace


@dataclass(frozen=True)
class Source:
    name: str
    package: str
    via: str
    version: str
    sha256: str
    file: str = ""
    suite: str = ""
    licenses: tuple[str, ...] = ()

    @property
    def patches(self) -> list[Path]:
        return sorted((PROJECT / "patches" / self.name).glob("*.patch"))

    def verify(self, found: str) -> None:
        if found != self.sha256:
            raise BuildError(
                f"{self.name} {self.version} has the hash {found}, but sources.toml says {self.sha256}. "
                "Remove it from the work folder to fetch it again. If you changed the version, change the hash too."
            )


@cache
def manifest() -> dict[str, Source]:
    sources = {}
    for name, fields in tomllib.loads((PROJECT / "sources.toml").read_text()).items():
        package = fields.pop("package", name)
        licenses = tuple(fields.pop("licenses", ()))
        sources[name] = Source(name=name, package=package, licenses=licenses, **fields)
    return sources


def unpack(work: Workspace, source: Source, download: Path) -> None:
    source.verify(files.digest(download))
    staged = files.emptied(work.root / "staged" / work.step)
    if source.via == "sdist":
        shutil.copytree(download, staged, dirs_exist_ok=True)
    elif source.via == "deb":
        work.run("dpkg-deb", "--extract", download, staged)
    elif source.via == "wheel":
        shutil.unpack_archive(download, staged, "zip")
    else:
        work.run("tar", "--extract", "--file", download, "--directory", staged, "--strip-components=1")
    for patch in source.patches:
        work.run("patch", "--strip=1", "--fuzz=0", "--batch", "--no-backup-if-mismatch", "--input", patch, cwd=staged)

    target = work.source(source.name)
    if target.exists() and source.via != "deb":
        files.mirror(staged, target)
        shutil.rmtree(staged)
    else:
        staged.replace(files.emptied(target))

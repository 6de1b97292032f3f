"""Hashing and copying of files and folders."""

import hashlib
import shutil
from pathlib import Path


def files_in(folder: Path) -> list[Path]:
    return sorted(path for path in folder.rglob("*") if path.is_file())


def digest(path: Path) -> str:
    """The SHA-256 of a file. For a folder, that of the list of its files' hashes and names."""
    if path.is_file():
        return hashlib.sha256(path.read_bytes()).hexdigest()
    lines = [f"{digest(file)}  {file.relative_to(path).as_posix()}\n" for file in files_in(path)]
    return hashlib.sha256("".join(lines).encode()).hexdigest()


def write(path: Path, content: str | bytes) -> None:
    """Leaves an equal file alone, so that nothing is compiled again for its time stamp."""
    data = content.encode() if isinstance(content, str) else content
    if not path.is_file() or path.read_bytes() != data:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(data)


def copy(source: Path, target: Path) -> None:
    write(target, source.read_bytes())
    shutil.copymode(source, target)


def mirror(source: Path, target: Path) -> None:
    """Makes `target` equal to `source`, and touches only the files that differ."""
    for file in files_in(target):
        if not (source / file.relative_to(target)).exists():
            file.unlink()
    for file in files_in(source):
        copy(file, target / file.relative_to(source))


def emptied(folder: Path) -> Path:
    if folder.exists():
        shutil.rmtree(folder)
    folder.mkdir(parents=True)
    return folder

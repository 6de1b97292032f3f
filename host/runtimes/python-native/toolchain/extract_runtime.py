"""extract_runtime.py BINARY FOLDER HEADER: takes what modules link against out of componentize-py's binary.

It writes the shared libraries to FOLDER, and the pyconfig.h with which they were built to HEADER.
It runs on the build's Python 3.14, which can read zstd and has a pyconfig.h that names every setting.
"""

import ast
import io
import re
import sys
import sysconfig
import tarfile
from collections.abc import Iterator
from pathlib import Path

from compression import zstd

ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"
# The start of a name section, then the sizes of the module's entry and of its name.
LIBRARY_NAME = re.compile(rb"\x04name\x00..(lib[\w.+-]+\.so)", re.DOTALL)


def embedded_files(binary: bytes) -> Iterator[bytes]:
    for match in re.finditer(re.escape(ZSTD_MAGIC), binary):
        try:
            yield zstd.ZstdDecompressor().decompress(memoryview(binary)[match.start() :])
        except zstd.ZstdError:
            continue  # The four bytes were there by chance.


def build_settings(archive: bytes) -> dict[str, object]:
    with tarfile.open(fileobj=io.BytesIO(archive)) as tar:
        for member in tar:
            if re.search(r"_sysconfigdata[^/]*\.py$", member.name) and (file := tar.extractfile(member)):
                return dict(ast.literal_eval(file.read().decode().partition("build_time_vars = ")[2]))
    return {}


def config_header(settings: dict[str, object]) -> str:
    native = Path(sysconfig.get_config_h_filename()).read_text()
    names = set(re.findall(r"^(?:# *define|/\* *#? *#undef) +(\w+)", native, re.MULTILINE))
    defined = {name: settings[name] for name in sorted(names) if settings.get(name)} | {"_GNU_SOURCE": 1}
    return "#pragma once\n" + "".join(f"#ifndef {n}\n#define {n} {value}\n#endif\n" for n, value in defined.items())


def main(binary: Path, folder: Path, header: Path) -> None:
    settings: dict[str, object] = {}
    for content in embedded_files(binary.read_bytes()):
        if content.startswith(b"\0asm"):
            if name := LIBRARY_NAME.search(content):
                (folder / name[1].decode()).write_bytes(content)
        elif content[257:262] == b"ustar":
            settings |= build_settings(content)
    if not settings:
        sys.exit(f"{binary} holds no standard library with a _sysconfigdata module")
    header.write_text(config_header(settings))


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))

"""zlib, for PNG and TIFF."""

from ..compiling import archive, install_headers, objects
from ..steps import Step
from ..workspace import Workspace
from .support import SUPPORT


def build(work: Workspace) -> None:
    source = work.source("zlib")
    archive(work, "z", objects(work, "objects", source.glob("*.c"), ["-O2", "-DHAVE_UNISTD_H"]))
    install_headers(work, [source / "zlib.h", source / "zconf.h"])


ZLIB = Step("zlib", build, sources=("zlib",), needs=(SUPPORT,))

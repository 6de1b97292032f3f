"""regex, and the standard library's _bz2 and _lzma."""

from ..compiling import cmake, includes, link, module_flags, objects, switched_off
from ..steps import Step
from ..workspace import Workspace
from .support import SUPPORT

BZIP2_FILES = ("blocksort", "bzlib", "compress", "crctable", "decompress", "huffman", "randtable")


def build_regex(work: Workspace) -> None:
    sources = work.source("regex").glob("src/*.c")
    link(work, "regex._regex", objects(work, "objects", sources, ["-O2", *module_flags(work)]))


def build_stdlib(work: Workspace) -> None:
    modules = work.source("cpython") / "Modules"
    bzip2 = work.source("bzip2")
    flags = ["-O2", "-DPy_BUILD_CORE_MODULE=1", *module_flags(work)]
    flags += includes(work.prefix / "include/python3.14/internal", bzip2, work.source("xz-utils") / "src/liblzma/api")

    sources = [modules / "_bz2module.c", *(bzip2 / f"{name}.c" for name in BZIP2_FILES)]
    link(work, "_bz2", objects(work, "_bz2", sources, flags))

    options = switched_off("XZ_", "NLS DOC TOOL_XZ TOOL_XZDEC TOOL_LZMADEC TOOL_LZMAINFO")
    cmake(work, "xz-utils", {**options, "XZ_THREADS": "no", "XZ_SANDBOX": "no"}, "liblzma")
    link(work, "_lzma", [*objects(work, "_lzma", [modules / "_lzmamodule.c"], flags), work.build / "liblzma.a"])


REGEX = Step("regex", build_regex, sources=("regex",), needs=(SUPPORT,))
STDLIB = Step("stdlib", build_stdlib, sources=("cpython", "bzip2", "xz-utils"), needs=(SUPPORT,))

"""lxml, with libxml2 and libxslt."""

from ..compiling import cmake, includes, link, module_flags, objects, switched_off
from ..steps import Step
from ..workspace import Workspace
from .support import SUPPORT


def build_libxml2(work: Workspace) -> None:
    options = switched_off("LIBXML2_WITH_", "THREADS MODULES PYTHON PROGRAMS TESTS DEBUG HTTP ZLIB READLINE")
    options |= {"LIBXML2_WITH_SCHEMATRON": "ON", "LIBXML2_WITH_ICONV": "ON", "Iconv_IS_BUILT_IN": "ON"}
    # WASI has no dup. With our patch libxml2 wants it only to write to "-", and reports the failure.
    options["CMAKE_C_FLAGS"] = "-D'dup(descriptor)=(-1)'"
    cmake(work, "libxml2", options, "install")


def build_libxslt(work: Workspace) -> None:
    options = switched_off("LIBXSLT_WITH_", "THREADS MODULES PYTHON PROGRAMS TESTS CRYPTO DEBUGGER")
    # lxml calls the profiler.
    options |= {"LIBXSLT_WITH_PROFILER": "ON", "Iconv_IS_BUILT_IN": "ON"}
    [options["LibXml2_DIR"]] = work.prefix.glob("lib/cmake/libxml2*")
    cmake(work, "libxslt", options, "install")


def build(work: Workspace) -> None:
    # The sdist holds Cython's output. Its other compiled modules have twins in Python, which the wheel also has.
    source = work.source("lxml") / "src"
    flags = ["-Os", "-w", "-DCYTHON_CLINE_IN_TRACEBACK=0", *module_flags(work)]
    flags += includes(work.prefix / "include/libxml2", source, source / "lxml/includes")
    for name in ("etree", "objectify"):
        compiled = objects(work, name, [source / f"lxml/{name}.c"], flags)
        link(work, f"lxml.{name}", compiled, ["exslt", "xslt", "xml2"])


LIBXML2 = Step("libxml2", build_libxml2, sources=("libxml2",), needs=(SUPPORT,))
LIBXSLT = Step("libxslt", build_libxslt, sources=("libxslt",), needs=(LIBXML2,))
LXML = Step("lxml", build, sources=("lxml",), needs=(LIBXSLT,))

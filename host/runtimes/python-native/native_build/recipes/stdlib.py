"""What the standard library lacks: _bz2, _lzma, the core of scrypt, and a SQLite like that of a native Python."""

from ..compiling import cmake, includes, link, module_flags, objects, switched_off
from ..steps import Step
from ..workspace import PROJECT, Workspace
from .support import SUPPORT

OWN = PROJECT / "modules"
BZIP2_FILES = ("blocksort", "bzlib", "compress", "crctable", "decompress", "huffman", "randtable")
SQLITE_FEATURES = "COLUMN_METADATA DBSTAT_VTAB FTS3_PARENTHESIS FTS4 FTS5 MATH_FUNCTIONS RTREE"
# The interpreter has a _sqlite3 of its own, and exports that name.
SQLITE_MODULE = "_sqlite3_with_locks"


def cpython_flags(work: Workspace) -> list[str]:
    flags = ["-O2", "-DPy_BUILD_CORE_MODULE=1", *module_flags(work), f"-include{OWN / 'renamed_in_314.h'}"]
    return flags + includes(work.prefix / "include/python3.14/internal")


def build_compression(work: Workspace) -> None:
    modules, bzip2 = work.source("cpython") / "Modules", work.source("bzip2")
    flags = cpython_flags(work) + includes(bzip2, work.source("xz-utils") / "src/liblzma/api")
    library = objects(work, "bzip2", [bzip2 / f"{name}.c" for name in BZIP2_FILES], ["-O2"])
    link(work, "_bz2", [*objects(work, "_bz2", [modules / "_bz2module.c"], flags), *library])

    options = switched_off("XZ_", "NLS DOC TOOL_XZ TOOL_XZDEC TOOL_LZMADEC TOOL_LZMAINFO")
    cmake(work, "xz-utils", {**options, "XZ_THREADS": "no", "XZ_SANDBOX": "no"}, "liblzma")
    link(work, "_lzma", [*objects(work, "_lzma", [modules / "_lzmamodule.c"], flags), work.build / "liblzma.a"])


def build_sqlite(work: Workspace) -> None:
    sqlite = work.source("sqlite") / "sqlite3"
    flags = ["-Os", "-DNDEBUG", *(f"-DSQLITE_ENABLE_{feature}" for feature in SQLITE_FEATURES.split())]
    flags += ["-DSQLITE_OS_OTHER", "-DSQLITE_THREADSAFE=1", "-DSQLITE_MAX_VARIABLE_NUMBER=250000"]
    flags += ["-DHAVE_LOCALTIME_R", "-Dlocaltime_r=local_time_of_python"]
    library = objects(work, "sqlite", [sqlite / "sqlite3.c"], flags)
    library += objects(work, "sqlite-os", OWN.glob("sqlite_*.c"), ["-O2", *module_flags(work), *includes(sqlite)])

    flags = cpython_flags(work) + includes(sqlite)
    flags += ["-DPY_SQLITE_HAVE_SERIALIZE", f"-DPyInit__sqlite3=PyInit_{SQLITE_MODULE}"]
    module = objects(work, "_sqlite3", work.source("cpython").glob("Modules/_sqlite/*.c"), flags)
    link(work, SQLITE_MODULE, [*module, *library])


def build(work: Workspace) -> None:
    build_compression(work)
    build_sqlite(work)
    link(work, "_scrypt", objects(work, "_scrypt", [OWN / "scrypt.c"], ["-O2", *module_flags(work)]))


STDLIB = Step(
    "stdlib",
    build,
    sources=("cpython", "bzip2", "xz-utils", "sqlite"),
    needs=(SUPPORT,),
    reads=tuple(f"modules/{path.name}" for path in sorted(OWN.iterdir())),
)

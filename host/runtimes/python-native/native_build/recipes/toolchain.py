"""The compiler, the libraries of componentize-py that modules link against, and Python's headers."""

import shutil

from .. import fetch, files
from ..sources import manifest
from ..steps import Step
from ..workspace import PROJECT, Workspace

LLVM_PACKAGES = (
    *("clang-22", "lld-22", "llvm-22", "libllvm22", "libclang-cpp22"),
    *("libclang-common-22-dev", "libclang-rt-22-dev-wasm32", "libz3-4"),
)
LLVM_PROGRAMS = {
    "wasi-clang": "clang",
    "wasm-ld": "wasm-ld",
    "wasi-ar": "llvm-ar",
    "wasi-ranlib": "llvm-ranlib",
    "wasi-strip": "llvm-strip",
}
TOOLS = [source for source in manifest().values() if source.via == "tool"]
SCRIPTS = ("wasi-cc", "wasi-link-module", "module_entry.c")
OTHER_FILES = ("libcxx_config.h", "meson-cross.ini", "extract_runtime.py")


def install_compiler(work: Workspace) -> None:
    # The packages are laid over each other, as an installation would, because clang finds its parts by relative path.
    llvm = files.emptied(work.root / "llvm")
    for package in LLVM_PACKAGES:
        work.run("cp", "--archive", "--link", work.source(package) / "usr", llvm)
    for name, program in LLVM_PROGRAMS.items():
        libraries = llvm / "usr/lib/x86_64-linux-gnu"
        launcher = f'#!/bin/sh\nLD_LIBRARY_PATH={libraries} exec {llvm}/usr/lib/llvm-22/bin/{program} "$@"\n'
        files.write(work.tool(name), launcher)
        work.tool(name).chmod(0o755)
    files.copy(llvm / "usr/lib/llvm-22/lib/clang/22/lib/wasi/libclang_rt.builtins-wasm32.a", work.library("builtins"))

    for name in SCRIPTS:
        files.copy(PROJECT / "toolchain" / name, work.tool(name))
    files.copy(PROJECT / "toolchain/wasi-cc", work.tool("wasi-c++"))
    files.copy(PROJECT / "toolchain/libcxx_config.h", work.prefix / "include/libcxx_config.h")
    files.copy(PROJECT / "toolchain/meson-cross.ini", work.root / "meson-cross.ini")


def install_python_runtime(work: Workspace) -> None:
    headers = work.build / "include"
    shutil.copytree(work.root / "python/include/python3.14", headers, dirs_exist_ok=True)
    [binary] = work.source("componentize-py").glob("componentize_py/*.so")
    runtime = files.emptied(work.root / "runtime")
    work.run(work.python, PROJECT / "toolchain/extract_runtime.py", binary, runtime, headers / "pyconfig.h")
    installed = work.prefix / "include/python3.14"
    files.mirror(headers, installed)
    description = f"Name: Python\nDescription: CPython for WASI\nVersion: 3.14\nCflags: -I{installed}\n"
    files.write(work.prefix / "lib/pkgconfig/python-3.14.pc", description)


def build(work: Workspace) -> None:
    fetch.install_tools(work, TOOLS)
    install_compiler(work)
    install_python_runtime(work)


TOOLCHAIN = Step(
    "toolchain",
    build,
    sources=("python", *LLVM_PACKAGES, "wasi-libc", "componentize-py", "ziglang", *(tool.name for tool in TOOLS)),
    reads=tuple(f"toolchain/{name}" for name in (*SCRIPTS, *OTHER_FILES)),
)

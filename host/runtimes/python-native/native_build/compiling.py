"""The ways in which recipes compile C and C++: from a list of files, with CMake or with Meson."""

import shlex
from collections.abc import Iterable, Sequence
from pathlib import Path

from . import files
from .workspace import MODULE_SUFFIX, Argument, Workspace

MESON_MODULE_SUFFIX = ".cpython-314-x86_64-linux-gnu.so"


def includes(*folders: Path) -> list[str]:
    return [f"-I{folder}" for folder in folders]


def module_flags(work: Workspace) -> list[str]:
    return ["-DNDEBUG", *includes(work.prefix / "include/python3.14", work.prefix / "include")]


def objects(work: Workspace, group: str, sources: Iterable[Path], flags: Sequence[str]) -> list[Path]:
    """Compiles those of the files that changed, in parallel, into the folder `group`."""
    folder = work.build / group
    lines = [
        "rule compile",
        f"  command = $compiler {shlex.join(flags)} -MD -MF $out.d -c $in -o $out",
        "  depfile = $out.d",
        "  deps = gcc",
    ]
    results = []
    for source in sorted(sources):
        name = f"{source.parent.name}-{source.stem}.o"
        compiler = "wasi-c++" if source.suffix == ".cpp" else "wasi-cc"
        lines += [f"build {name}: compile {source}", f"  compiler = {compiler}"]
        results.append(folder / name)
    files.write(folder / "build.ninja", "\n".join(lines) + "\n")
    ninja(work, folder)
    return results


def ninja(work: Workspace, folder: Path, *targets: str, env: dict[str, Argument] | None = None) -> None:
    work.run("ninja", "-C", folder, f"-j{work.jobs}", "-k0", *targets, env=env)


def archive(work: Workspace, name: str, members: Sequence[Path]) -> None:
    library = work.library(name)
    library.parent.mkdir(parents=True, exist_ok=True)
    library.unlink(missing_ok=True)
    work.run("wasi-ar", "rcs", library, *members)


def install_headers(work: Workspace, headers: Iterable[Path], folder: str = ".") -> None:
    for header in headers:
        files.copy(header, work.prefix / "include" / folder / header.name)


def link(work: Workspace, module: str, inputs: Sequence[Path], libraries: Sequence[str] = ()) -> None:
    """Links the extension module with the dotted name `module` into the step's output."""
    target = work.output / (module + MODULE_SUFFIX)
    work.run("wasi-link-module", module.rpartition(".")[2], target, *inputs, *map(work.library, libraries))


def cmake(work: Workspace, source: str, options: dict[str, Argument], *targets: str) -> None:
    settings: dict[str, Argument] = {
        "CMAKE_SYSTEM_NAME": "WASI",
        "CMAKE_SYSTEM_PROCESSOR": "wasm32",
        "CMAKE_C_COMPILER": work.tool("wasi-cc"),
        "CMAKE_CXX_COMPILER": work.tool("wasi-c++"),
        "CMAKE_AR": work.tool("wasi-ar"),
        "CMAKE_RANLIB": work.tool("wasi-ranlib"),
        "CMAKE_INSTALL_PREFIX": work.prefix,
        "CMAKE_INSTALL_LIBDIR": "lib",
        "CMAKE_PREFIX_PATH": work.prefix,
        "CMAKE_BUILD_TYPE": "Release",
        "CMAKE_C_FLAGS_RELEASE": "-O2 -DNDEBUG",
        "BUILD_SHARED_LIBS": "OFF",
        **options,
    }
    definitions = [f"-D{name}={value}" for name, value in settings.items()]
    work.run("cmake", "-G", "Ninja", "-S", work.source(source), "-B", work.build, *definitions)
    ninja(work, work.build, *targets)


def switched_off(prefix: str, names: str) -> dict[str, Argument]:
    return {prefix + name: "OFF" for name in names.split()}


def meson(
    work: Workspace,
    program: Sequence[Argument],
    options: Sequence[str],
    env: dict[str, Argument] | None = None,
) -> None:
    """Builds the extension modules of the step's Meson project, less those that serve only its tests."""
    common = ["-Dbuildtype=plain", "-Doptimization=s", "-Db_ndebug=true", "-Db_lto=false"]
    settings = [f"--cross-file={work.root / 'meson-cross.ini'}", *common, *options]
    # Setting up is slow, and Ninja repeats it by itself when a source asks for that.
    applied = work.build / "settings"
    if not applied.exists() or applied.read_text() != shlex.join(settings):
        work.run(*program, "setup", "--reconfigure", *settings, work.build, work.source(work.step), env=env)
        files.write(applied, shlex.join(settings))

    targets = []
    for line in work.run("ninja", "-C", work.build, "-t", "targets", "all", capture=True).splitlines():
        target = line.partition(": ")[0]
        name = target.removesuffix(MESON_MODULE_SUFFIX)
        if name != target and not name.endswith(("_tests", "/_simd")):
            targets.append(target)
            # Ninja cannot see the libraries that the linker script adds, so always link again.
            (work.build / target).unlink(missing_ok=True)
    ninja(work, work.build, *targets, env=env)
    for target in targets:
        module = target.removesuffix(MESON_MODULE_SUFFIX).replace("/", ".")
        files.copy(work.build / target, work.output / (module + MODULE_SUFFIX))

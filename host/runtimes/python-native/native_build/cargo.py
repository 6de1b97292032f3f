"""Builds a PyO3 crate as a position-independent static library, and links that as a module."""

import json
from pathlib import Path

from . import compiling, files
from .fetch import cargo_home
from .sources import manifest
from .workspace import Argument, BuildError, Workspace

TARGET = "wasm32-wasip1"
PYO3_CONFIG = """\
implementation=CPython
version=3.14
shared=true
pointer_width=32
suppress_build_script_link_lines=true
"""
PROFILE = {"LTO": "off", "OPT_LEVEL": "s", "PANIC": "abort", "CODEGEN_UNITS": "4", "DEBUG": "false", "STRIP": "false"}
LICENSE_NAMES = ("LICENSE", "LICENCE", "COPYING", "COPYRIGHT", "NOTICE", "UNLICENSE")


def build_module(work: Workspace, module: str, crate: Path, env: dict[str, Argument] | None = None) -> None:
    _require_pinned_compiler(work)
    patch = f"--config=patch.crates-io.pyo3-ffi.path='{work.source('pyo3-ffi')}'"
    # This also makes the registry's folder, whose name the flags need.
    metadata = work.run("cargo", "metadata", "--format-version=1", patch, cwd=crate, capture=True)
    report = work.run(
        *("cargo", "rustc", f"--jobs={work.jobs}", "--release", "--lib", "--crate-type=staticlib", patch),
        # The standard library that comes with rustc is not position-independent.
        *(f"--target={TARGET}", "-Zbuild-std=std,panic_abort", "--message-format=json-render-diagnostics"),
        cwd=crate,
        env={**_environment(work), **(env or {})},
        capture=True,
    )
    messages = [json.loads(line) for line in report.splitlines()]
    artifacts = [message for message in messages if message["reason"] == "compiler-artifact"]
    library = next(name for name in artifacts[-1]["filenames"] if name.endswith(".a"))
    compiling.link(work, module, [Path(library)])

    packages = {package["id"]: package for package in json.loads(metadata)["packages"]}
    for artifact in artifacts:
        folder = Path(artifact["manifest_path"]).parent
        if TARGET not in artifact["filenames"][0] or folder.is_relative_to(work.source(work.step)):
            continue
        if package := packages.get(artifact["package_id"]):
            notices = work.output / "licenses" / f"{package['name']}-{package['version']}"
            files.write(notices / "SPDX", f"{package['license']}\n")
        else:
            notices = work.output / "licenses/rust-std" / folder.name
        for file in folder.iterdir():
            if file.is_file() and file.name.upper().startswith(LICENSE_NAMES):
                files.copy(file, notices / file.name)


def _require_pinned_compiler(work: Workspace) -> None:
    wanted = manifest()["rust-src"].version.partition("=")[0]
    found = work.run("rustc", "--version", capture=True).split()[1]
    if found != wanted:
        raise BuildError(f"The build needs Rust {wanted}, not {found}. With rustup, set RUSTUP_TOOLCHAIN={wanted}.")


def _environment(work: Workspace) -> dict[str, Argument]:
    config = work.root / "pyo3.cfg"
    files.write(config, PYO3_CONFIG)
    flags = ["-Crelocation-model=pic", f"--remap-path-prefix={work.root}="]
    flags += [f"--remap-path-prefix={folder}=crates" for folder in sorted(cargo_home().glob("registry/src/*"))]
    return {
        "PYO3_CONFIG_FILE": config,
        "PYO3_BUILD_EXTENSION_MODULE": "1",
        "PYO3_PYTHON": work.python,
        "RUSTC_BOOTSTRAP": "1",
        # Cargo's only way to take the standard library's source from outside the compiler's own folder.
        "__CARGO_TESTS_ONLY_SRC_ROOT": work.root / "rust-src/lib/rustlib/src/rust/library",
        "CARGO_TARGET_DIR": work.root / "cargo",
        "CARGO_ENCODED_RUSTFLAGS": "\x1f".join(flags),
        "CC_wasm32_wasip1": "wasi-cc",
        "AR_wasm32_wasip1": "wasi-ar",
        **{f"CARGO_PROFILE_RELEASE_{name}": value for name, value in PROFILE.items()},
    }

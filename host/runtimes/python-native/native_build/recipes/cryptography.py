"""cryptography, with OpenSSL and the part of cffi that it needs."""

from ..cargo import build_module
from ..compiling import includes, link, module_flags, objects
from ..steps import Step
from ..workspace import PROJECT, Workspace
from .pyo3_packages import RUST_SOURCES
from .support import SUPPORT

OPENSSL_WITHOUT = """
    afalgeng apps asm async autoload-config cmp comp dgram docs dso module quic secure-memory shared sock tests threads
    ts ui-console
""".split()


def build_openssl(work: Workspace) -> None:
    work.run(
        *("perl", work.source("openssl-src") / "openssl/Configure", "linux-generic32"),
        # The library holds its prefix as text, so it is installed under DESTDIR instead.
        *("--prefix=/", "--libdir=lib", "--openssldir=/etc/ssl", "--with-rand-seed=getrandom"),
        *(f"no-{feature}" for feature in OPENSSL_WITHOUT),
        *("-Os", "-w", "-DNO_SYSLOG", "-DNO_CHMOD", "-DHAVE_FORK=0"),
        cwd=work.build,
        env={"CC": "wasi-cc", "AR": "wasi-ar", "RANLIB": "wasi-ranlib"},
    )
    work.run("make", f"-j{work.jobs}", "build_libs", cwd=work.build)
    work.run("make", "install_dev", f"DESTDIR={work.prefix}", cwd=work.build)


def build_cffi(work: Workspace) -> None:
    flags = ["-Os", "-DFFI_BUILDING=1", "-DHAVE_SYNC_SYNCHRONIZE", *module_flags(work), *includes(PROJECT / "include")]
    # WASI has no dup. cffi wants it only to pass a Python file as a FILE, and reports the failure.
    flags += ["-Ddup(descriptor)=(-1)"]
    link(work, "_cffi_backend", objects(work, "objects", [work.source("cffi") / "src/c/_cffi_backend.c"], flags))


def build(work: Workspace) -> None:
    crate = work.source("cryptography") / "src/rust"
    build_module(work, "cryptography.hazmat.bindings._rust", crate, {"OPENSSL_DIR": work.prefix, "OPENSSL_STATIC": "1"})


OPENSSL = Step("openssl", build_openssl, sources=("openssl-src",), needs=(SUPPORT,))
CFFI = Step("cffi", build_cffi, sources=("cffi",), needs=(SUPPORT,), reads=("include/ffi.h",))
CRYPTOGRAPHY = Step("cryptography", build, sources=("cryptography", *RUST_SOURCES), needs=(OPENSSL,))

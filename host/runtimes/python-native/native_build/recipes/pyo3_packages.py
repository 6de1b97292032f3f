"""The packages in pure Rust: pydantic-core, jiter and rpds-py."""

from ..cargo import build_module
from ..steps import Step
from ..workspace import Workspace
from .support import SUPPORT

RUST_SOURCES = ("rust-src", "pyo3-ffi")


def build_pydantic_core(work: Workspace) -> None:
    build_module(work, "pydantic_core._pydantic_core", work.source("pydantic-core"))


def build_jiter(work: Workspace) -> None:
    build_module(work, "jiter.jiter", work.source("jiter") / "crates/jiter-python")


def build_rpds(work: Workspace) -> None:
    build_module(work, "rpds.rpds", work.source("rpds-py"))


PYDANTIC_CORE = Step("pydantic-core", build_pydantic_core, ("pydantic-core", *RUST_SOURCES), (SUPPORT,))
JITER = Step("jiter", build_jiter, ("jiter", *RUST_SOURCES), (SUPPORT,))
RPDS = Step("rpds-py", build_rpds, ("rpds-py", *RUST_SOURCES), (SUPPORT,))

"""numpy, with its own fallback for BLAS and LAPACK, and without SIMD or threads."""

from .. import files
from ..compiling import meson
from ..steps import Step
from ..workspace import Workspace
from .support import SUPPORT

DISABLED = ("threading", "optimization", "highway", "svml", "intel-sort")


def build(work: Workspace) -> None:
    # numpy needs its own fork of Meson.
    program = [work.python, work.source("numpy") / "vendored-meson/meson/meson.py"]
    options = ["-Dblas=none", "-Dlapack=none", "-Dallow-noblas=true", *(f"-Ddisable-{name}=true" for name in DISABLED)]
    meson(work, program, options)
    files.copy(work.build / "numpy/_core/_numpyconfig.h", work.prefix / "include/numpy/_numpyconfig.h")


NUMPY = Step("numpy", build, sources=("numpy",), needs=(SUPPORT,))

"""The regex package."""

from ..compiling import link, module_flags, objects
from ..steps import Step
from ..workspace import Workspace
from .support import SUPPORT


def build(work: Workspace) -> None:
    sources = work.source("regex").glob("src/*.c")
    link(work, "regex._regex", objects(work, "objects", sources, ["-O2", *module_flags(work)]))


REGEX = Step("regex", build, sources=("regex",), needs=(SUPPORT,))

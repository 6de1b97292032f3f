"""pandas."""

from .. import files
from ..compiling import meson
from ..steps import Step
from ..workspace import MODULE_SUFFIX, Workspace
from .numpy import NUMPY


def build(work: Workspace) -> None:
    # The build imports numpy to find its headers. Give it a native numpy with the headers of ours.
    native = work.build / "python-path"
    for folder in ("numpy", "numpy.libs"):
        for file in files.files_in(work.site_packages / folder):
            name = file.relative_to(work.site_packages)
            ours = [work.source("numpy") / name, work.prefix / "include/numpy" / file.name]
            headers = [path for path in ours if file.suffix == ".h" and path.exists()]
            files.copy(headers[0] if headers else file, native / name)
    meson(work, ["meson"], ["-Dwarning_level=0"], env={"PYTHONPATH": native})
    # This one is built at the top, and installed further down.
    shared = work.output / f"_cyutility{MODULE_SUFFIX}"
    shared.rename(shared.with_name(f"pandas._libs.{shared.name}"))


PANDAS = Step("pandas", build, sources=("pandas",), needs=(NUMPY,))

"""matplotlib, and the two native packages that it needs: contourpy and kiwisolver."""

from ..compiling import archive, includes, link, module_flags, objects
from ..sources import manifest
from ..steps import Step
from ..workspace import Workspace
from .image_libraries import FREETYPE
from .support import SUPPORT

AGG_FILES = """
    bezier_arc curves image_filters trans_affine vcgen_contour vcgen_dash vcgen_stroke vpgen_segmentator
""".split()
MODULES = {
    "_c_internal_utils": ["_c_internal_utils"],
    "_image": ["_image_wrapper", "py_converters"],
    "_path": ["_path_wrapper"],
    "_qhull": ["_qhull_wrapper"],
    "_tri": ["tri/_tri", "tri/_tri_wrapper"],
    "backends._backend_agg": ["_backend_agg", "_backend_agg_wrapper"],
    "ft2font": ["ft2font", "ft2font_wrapper"],
}


def pybind11_flags(work: Workspace, module: str) -> list[str]:
    return [
        *("-Os", "-std=c++17", *module_flags(work), *includes(work.site_packages / "pybind11/include")),
        # A module can catch only what it threw itself. So modules must share neither pybind11's registry of
        # exception translators, whose key holds this name, nor the code of its exception classes.
        f'-DPYBIND11_COMPILER_TYPE="_{module}"',
        "-DPYBIND11_EXPORT_EXCEPTION=",
    ]


def build_matplotlib(work: Workspace) -> None:
    agg = work.source("matplotlib") / "extern/agg24-svn"
    qhull = work.source("qhull") / "src"
    agg_sources = [agg / f"src/agg_{name}.cpp" for name in AGG_FILES]
    archive(work, "agg", objects(work, "agg", agg_sources, ["-O2", *includes(agg / "include")]))
    archive(work, "qhull", objects(work, "qhull", qhull.glob("libqhull_r/*.c"), ["-Os", "-w"]))

    flags = includes(agg / "include", qhull, work.prefix / "include/freetype2")
    flags += ['-DFREETYPE_BUILD_TYPE="system"', "-DMPL_DEVNULL=/dev/null"]
    # It puts unsigned sizes into lists of signed ones, which are as wide here.
    flags += ["-Wno-c++11-narrowing"]
    for name, stems in MODULES.items():
        sources = [work.source("matplotlib") / f"src/{stem}.cpp" for stem in stems]
        compiled = objects(work, name, sources, [*pybind11_flags(work, name), *flags])
        link(work, f"matplotlib.{name}", compiled, ["agg", "qhull", "freetype"])


def build_contourpy(work: Workspace) -> None:
    flags = [*pybind11_flags(work, "contourpy"), f"-DCONTOURPY_VERSION={manifest()['contourpy'].version}"]
    link(work, "contourpy._contourpy", objects(work, "objects", work.source("contourpy").glob("src/*.cpp"), flags))


def build_kiwisolver(work: Workspace) -> None:
    source = work.source("kiwisolver")
    flags = ["-Os", *module_flags(work), *includes(source, work.site_packages / "cppy/include")]
    link(work, "kiwisolver._cext", objects(work, "objects", source.glob("py/src/*.cpp"), flags))


MATPLOTLIB = Step("matplotlib", build_matplotlib, sources=("matplotlib", "qhull"), needs=(FREETYPE,))
CONTOURPY = Step("contourpy", build_contourpy, sources=("contourpy",), needs=(SUPPORT,))
KIWISOLVER = Step("kiwisolver", build_kiwisolver, sources=("kiwisolver",), needs=(SUPPORT,))

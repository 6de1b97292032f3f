"""Pillow, with JPEG, PNG, GIF, WebP, TIFF and FreeType."""

from ..compiling import includes, link, module_flags, objects
from ..sources import manifest
from ..steps import Step
from ..workspace import Workspace
from .image_libraries import FREETYPE, TIFF, WEBP

CORE_FILES = ("_imaging", "decode", "encode", "map", "display", "outline", "path")
# The other modules, each with the libraries that it needs.
EXTRAS = {"_imagingft": ["freetype"], "_webp": ["webp"], "_imagingmath": [], "_imagingmorph": []}


def build(work: Workspace) -> None:
    source = work.source("pillow") / "src"
    flags = ["-O2", *module_flags(work), *includes(work.prefix / "include/freetype2", source / "libImaging")]
    flags += ["-DHAVE_LIBJPEG", "-DHAVE_LIBZ", "-DHAVE_LIBTIFF", f'-DPILLOW_VERSION="{manifest()["pillow"].version}"']
    core = [*(source / f"{name}.c" for name in CORE_FILES), *source.glob("libImaging/*.c")]
    link(work, "PIL._imaging", objects(work, "_imaging", core, flags), ["tiff", "jpeg", "z"])
    for name, libraries in EXTRAS.items():
        compiled = objects(work, name, [source / f"{name}.c", source / "libImaging/Mode.c"], flags)
        link(work, f"PIL.{name}", compiled, libraries)


PILLOW = Step("pillow", build, sources=("pillow",), needs=(TIFF, FREETYPE, WEBP))

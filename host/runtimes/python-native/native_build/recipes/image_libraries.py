"""The C libraries for pictures and fonts."""

from .. import files
from ..compiling import archive, cmake, includes, install_headers, objects, switched_off
from ..steps import Step
from ..workspace import Workspace
from .support import SUPPORT
from .zlib import ZLIB


def build_jpeg(work: Workspace) -> None:
    options = {"ENABLE_SHARED": "OFF", **switched_off("WITH_", "SIMD TURBOJPEG TOOLS TESTS")}
    cmake(work, "libjpeg-turbo", options, "jpeg-static")
    files.copy(work.build / "libjpeg.a", work.library("jpeg"))
    headers = [work.source("libjpeg-turbo") / "src" / name for name in ("jpeglib.h", "jmorecfg.h", "jerror.h")]
    install_headers(work, [work.build / "jconfig.h", *headers])


def build_freetype(work: Workspace) -> None:
    options = {f"FT_DISABLE_{name}": "ON" for name in ("ZLIB", "BZIP2", "PNG", "HARFBUZZ", "BROTLI")}
    cmake(work, "freetype", {**options}, "install")


def build_webp(work: Workspace) -> None:
    source = work.source("libwebp")
    sources = [*source.glob("src/*/*.c"), *source.glob("sharpyuv/*.c")]
    archive(work, "webp", objects(work, "objects", sources, ["-O2", "-DNDEBUG", *includes(source)]))
    install_headers(work, source.glob("src/webp/*.h"), "webp")


def build_tiff(work: Workspace) -> None:
    options = switched_off("tiff-", "tools tests contrib docs cxx opengl")
    options |= switched_off("", "libdeflate jbig lerc lzma zstd webp jpeg12")
    options |= {
        "ZLIB_LIBRARY": work.library("z"),
        "ZLIB_INCLUDE_DIR": work.prefix / "include",
        "JPEG_LIBRARY": work.library("jpeg"),
        "JPEG_INCLUDE_DIR": work.prefix / "include",
        # WASI only imitates mmap, by reading the whole file.
        "HAVE_MMAP": "OFF",
    }
    cmake(work, "tiff", options, "tiff")
    files.copy(work.build / "libtiff/libtiff.a", work.library("tiff"))
    install_headers(work, [work.source("tiff") / "libtiff" / name for name in ("tiff.h", "tiffio.h")])
    install_headers(work, [work.build / "libtiff" / name for name in ("tiffconf.h", "tiffvers.h")])


JPEG = Step("jpeg", build_jpeg, sources=("libjpeg-turbo",), needs=(SUPPORT,))
FREETYPE = Step("freetype", build_freetype, sources=("freetype",), needs=(SUPPORT,))
WEBP = Step("webp", build_webp, sources=("libwebp",), needs=(SUPPORT,))
TIFF = Step("tiff", build_tiff, sources=("tiff",), needs=(JPEG, ZLIB))

"""The fonts that guests find in /usr/share/fonts. They are Debian's files, unchanged and at Debian's paths."""

from .. import files
from ..steps import Step
from ..workspace import Workspace

CHOSEN = {
    "fonts-dejavu-core": ["dejavu/*.ttf"],
    "fonts-liberation2": ["liberation2/*Sans-*.ttf", "liberation2/*-Regular.ttf", "liberation2/*Serif-Bold.ttf"],
    "fonts-wqy-microhei": ["wqy/*.ttc"],
}


def build(work: Workspace) -> None:
    for package, patterns in CHOSEN.items():
        folder = work.source(package) / "usr/share/fonts"
        for font in (path for pattern in patterns for path in folder.glob(f"truetype/{pattern}")):
            files.copy(font, work.output / "data" / font.relative_to(folder))


FONTS = Step("fonts", build, sources=tuple(CHOSEN))

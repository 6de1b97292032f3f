"""Leads matplotlib and Pillow to the fonts that the host shows in /usr/share/fonts."""

import functools
import glob
import logging
import os
import re
import sys
from types import ModuleType
from typing import Any

from .patching import replace

_FOLDER = "/usr/share/fonts"
_CHINESE = f"{_FOLDER}/truetype/wqy/wqy-microhei.ttc"
_CHINESE_NAMES = r"(?i)cjk|wqy|wenquanyi|sim(hei|sun|kai|fang)|msyh|yahei|pingfang|heiti|songti|source ?han|sans ?[st]c"
# What stands in for the fonts of Windows and macOS. Liberation's letters are as wide as theirs.
_LIKENESSES = {
    _CHINESE_NAMES: _CHINESE,
    r"(?i)^(arial|helvetica).*(bd|bold)": f"{_FOLDER}/truetype/liberation2/LiberationSans-Bold.ttf",
    r"(?i)^(arial|helvetica)": f"{_FOLDER}/truetype/liberation2/LiberationSans-Regular.ttf",
    r"(?i)^times": f"{_FOLDER}/truetype/liberation2/LiberationSerif-Regular.ttf",
    r"(?i)^cour": f"{_FOLDER}/truetype/liberation2/LiberationMono-Regular.ttf",
}


def adapt_matplotlib(font_manager: ModuleType) -> None:
    """Whatever font a chart asks for, letters that it lacks come from the Chinese one."""
    manager = font_manager.FontManager
    find = manager._find_fonts_by_props

    @functools.wraps(find)
    def with_fallback(*args: Any, **kwargs: Any) -> list[str]:
        found: list[str] = find(*args, **kwargs)
        return [*found, _CHINESE] if _CHINESE not in found and _has_chinese() else found

    replace(manager, _find_fonts_by_props=with_fallback)
    replace(font_manager, _get_fontconfig_fonts=functools.cache(list))
    logging.getLogger(font_manager.__name__).addFilter(_is_news)


_told: set[str] = set()


def _is_news(record: logging.LogRecord) -> bool:
    """matplotlib reports a missing font once for every label."""
    message = record.getMessage()
    is_new = message not in _told
    _told.add(message)
    return is_new


@functools.cache
def _has_chinese() -> bool:
    return os.path.isfile(_CHINESE)


@functools.cache
def _in_the_place_of(path: str) -> str | None:
    name = os.path.basename(path)
    for file in glob.glob(f"{_FOLDER}/**/*.[ot]t[cf]", recursive=True):
        if name in (os.path.basename(file), os.path.basename(file)[:-4]):
            return file
    for pattern, file in _LIKENESSES.items():
        if re.search(pattern, name) and os.path.isfile(file):
            print(f"wasm-skill: there is no font {name!r}; using {os.path.basename(file)}", file=sys.stderr)
            return file
    return None


def adapt_pillow(image_font: ModuleType) -> None:
    """Pillow looks for a font by its name only on the systems that it knows."""
    load = image_font.truetype

    @functools.wraps(load)
    def truetype(font: Any, *args: Any, **kwargs: Any) -> Any:
        if isinstance(font, str | os.PathLike) and not os.path.exists(font):
            font = _in_the_place_of(os.fsdecode(font)) or font
        return load(font, *args, **kwargs)

    replace(image_font, truetype=truetype)

"""Everything that happens once, at build time, so that no call pays for it."""

import importlib
import sys

from . import databases, heap, linked, packages, stdlib, variables

# What scripts import most, and what those modules import on first use. Memory that a call never touches costs nothing.
_PRELOADED = """
    __future__ _colorize _strptime argparse ast asyncio atexit base64 bisect calendar collections concurrent.futures
    configparser contextlib copy csv dataclasses datetime decimal difflib email.message email.parser email.utils
    encodings.ascii encodings.cp1252 encodings.cp437 encodings.idna encodings.latin_1 encodings.utf_16
    encodings.utf_8_sig enum fnmatch fractions functools getpass glob gzip hashlib heapq hmac html html.parser
    http.client http.cookiejar http.cookies importlib.metadata importlib.resources importlib.util inspect ipaddress
    itertools json linecache locale logging math mimetypes netrc operator pathlib pickle pkgutil platform pprint queue
    random re runpy secrets shlex shutil signal socket sqlite3 ssl statistics string struct subprocess tarfile tempfile
    textwrap threading time tokenize tomllib traceback typing unicodedata urllib.error urllib.parse urllib.request uuid
    warnings xml.dom.minidom xml.etree.ElementTree xml.sax.saxutils zipfile zoneinfo
"""

# These import the modules that they adapt, which must come after the stand-ins are in place.
_ADAPTERS = "system digests files descriptors children threads pools sockets event_loop dates zones bytecode habits"


def prepare() -> None:
    sys.dont_write_bytecode = True
    stdlib.bundle()
    linked.install()
    databases.install()
    for name in _PRELOADED.split():
        importlib.import_module(name)
    for name in _ADAPTERS.split():
        importlib.import_module(f"{__package__}.{name}").install()
    # Last, as there is no host to ask yet.
    packages.install()
    variables.await_call()
    heap.settle()

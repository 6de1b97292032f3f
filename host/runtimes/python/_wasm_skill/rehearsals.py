"""Imports well-known packages in a guest with no grants, whose memory the host then keeps as a snapshot."""

import gc
import io
import os
import sys
import tempfile
import warnings
from collections.abc import Callable
from importlib import import_module
from importlib.machinery import ExtensionFileLoader

from . import causes, heap, installs, purity, stdlib, variables, zones
from .held import Held, set_filters
from .patching import replace

# The command line's first word: `COMMAND` in `host/src/languages/python/snapshots/maker.rs`.
COMMAND = "rehearse"


def _imports(*names: str) -> Callable[[], object]:
    return lambda: [import_module(name) for name in names]


def _matplotlib() -> None:
    pyplot = import_module("matplotlib.pyplot")
    figure, axes = pyplot.subplots()
    axes.bar(["a", "b"], [1, 2], label="bars")
    axes.plot([1, 2])
    axes.set_title("Title")
    axes.legend()
    figure.tight_layout()
    figure.savefig(io.BytesIO())
    pyplot.close("all")
    # An open font holds its file.
    vars(sys.modules["matplotlib.font_manager"])["_get_font"].cache_clear()


def _pandas() -> None:
    table = import_module("pandas").read_csv(io.StringIO("a,b\nx,1\ny,2.5\n"))
    sums = table.groupby("a")["b"].sum()
    _ = sums.to_dict(), str(sums), str(table.describe()), table.sort_values("b").to_csv(), table.to_json()


def _seaborn() -> None:
    _matplotlib()
    _pandas()
    import_module("seaborn")


def _pillow() -> None:
    _imports("PIL.ImageDraw", "PIL.ImageFont")()
    import_module("PIL.Image").preinit()


def _docx() -> None:
    document = import_module("docx").Document()
    document.add_heading("Title")
    document.save(io.BytesIO())


def _yaml() -> None:
    yaml = import_module("yaml")
    # Often enough for the interpreter to specialise its bytecode.
    for _ in range(20):
        yaml.safe_load(yaml.safe_dump(yaml.safe_load('a: [1, b]\n"c": {d: 1.5}\n')))


# Each also does a little of the usual work, for what the package imports or builds on first use.
_REHEARSALS: dict[str, Callable[[], object]] = {
    "PIL": _pillow,
    "bs4": _imports("bs4"),
    "docx": _docx,
    "jinja2": _imports("jinja2"),
    "lxml": _imports("lxml.etree"),
    "markdown": lambda: import_module("markdown").markdown("# Title"),
    "matplotlib": _matplotlib,
    "numpy": _imports("numpy", "numpy.random"),
    "openpyxl": _imports("openpyxl"),
    "pandas": _pandas,
    "pptx": _imports("pptx"),
    "pypdf": _imports("pypdf"),
    "requests": _imports("requests"),
    "seaborn": _seaborn,
    "xlsxwriter": _imports("xlsxwriter"),
    "yaml": _yaml,
}


def run(folders: list[str], names: list[str]) -> None:
    """Whatever this prints tells the host that the snapshot must not be kept."""
    zones.tzset()
    sys.path[:] = [stdlib.ROOT, *folders]
    before, environment, filters = set(sys.modules), dict(os.environ), list(warnings.filters)
    with purity.watching(environment, Held.read):
        for name in names:
            _REHEARSALS[name]()
    Held.written = {name: value for name, value in os.environ.items() if name not in environment}
    first_usual = warnings.filters.index(filters[0])
    Held.filters = (
        list(warnings.filters[:first_usual]),
        [it for it in warnings.filters[first_usual:] if it not in filters],
    )
    set_filters(filters)
    for name in [name for name in sys.modules if name not in before]:
        if name.partition(".")[0] not in sys.stdlib_module_names:
            Held.modules[name] = sys.modules.pop(name)
    loaders = [getattr(vars(module).get("__spec__"), "loader", None) for module in Held.modules.values() if module]
    Held.is_for_good = any(isinstance(loader, ExtensionFileLoader) for loader in loaders)
    installs.held_folders[:] = folders
    # They are about optional imports of packages that have loaded all the same.
    causes.modules.clear()
    causes.worth_telling.clear()
    replace(tempfile, tempdir=None, _name_sequence=None)
    gc.collect()
    purity.check_remains({name.partition(".")[0] for name in Held.modules} - _REHEARSALS.keys())
    variables.await_call()
    heap.settle()

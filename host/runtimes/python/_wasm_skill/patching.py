"""Replaces attributes of the standard library's modules and classes."""

import gc
import sys

_IMMUTABLE_TYPE = 1 << 8


def replace(target: object, **attributes: object) -> None:
    """Like `setattr`, but also for classes written in C."""
    if isinstance(target, type) and target.__flags__ & _IMMUTABLE_TYPE:
        # `__dict__` is a read-only view, and the only object that it refers to is the real dictionary.
        gc.get_referents(target.__dict__)[0].update(attributes)
        vars(sys)["_clear_internal_caches"]()
    else:
        for name, value in attributes.items():
            setattr(target, name, value)


def do_nothing(*args: object, **kwargs: object) -> None:
    pass

"""Readies the heap for being a snapshot, of which each page that a call writes to must be copied and restored."""

import gc

_SIZES = 1 << 16, 4096, 512, 128, 32
_filling: list[object] = []


def settle() -> None:
    gc.collect()
    _fill_gaps()
    # The collector would otherwise write to every page.
    gc.freeze()


def _fill_gaps() -> None:
    """New objects would be strewn over the gaps that freed ones have left. Without gaps they lie together."""
    end = id(bytes(4 << 20))
    chain: object = None
    for size in _SIZES:
        while id(block := bytes(size)) < end:
            chain = block, chain
    # A tuple of two is among the smallest objects.
    while id(link := (None, chain)) < end:
        chain = link
    _filling.append(chain)

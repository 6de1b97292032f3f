"""Draws speed-ups as bars on a logarithmic axis."""

import math
from html import escape

LEFT, DECADE, ROW = 330, 130, 24


def svg(rows):
    """`rows` holds labels and speed-ups."""

    def x(speedup):
        return round(LEFT + DECADE * (1 + math.log10(speedup)))

    height = ROW * len(rows) + 50
    parts = ['<rect width="100%" height="100%" fill="#fff"/>']
    for tick, label in [(0.1, "10× slower"), (1, "the same"), (10, "10× faster"), (100, "100× faster")]:
        parts.append(f'<path d="M{x(tick)} 8V{height - 30}" stroke="#ccc"/>')
        parts.append(f'<text x="{x(tick)}" y="{height - 12}" text-anchor="middle">{label}</text>')
    for index, (label, speedup) in enumerate(rows):
        top, (start, end) = 14 + ROW * index, sorted([x(1), x(speedup)])
        colour = "#2a7ab0" if speedup >= 1 else "#c8702a"
        parts.append(f'<text x="{LEFT - 10}" y="{top + 12}" text-anchor="end">{escape(label)}</text>')
        parts.append(f'<rect x="{start}" y="{top}" width="{end - start}" height="16" fill="{colour}"/>')
    size = f'width="{x(100) + 60}" height="{height}" font-family="sans-serif" font-size="12"'
    return "\n".join([f'<svg xmlns="http://www.w3.org/2000/svg" {size}>', *parts, "</svg>\n"])

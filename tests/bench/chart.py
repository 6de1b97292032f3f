"""Draws speed-ups as bars on a logarithmic axis, each with its value and a mark at its target."""

import math
from html import escape

from bench import ratio

LEFT, DECADE, ROW = 350, 130, 24
TICKS = [(0.1, "10× slower"), (1, "the same"), (10, "10× faster"), (100, "100× faster")]


def x(speedup):
    return round(LEFT + DECADE * (1 + math.log10(min(max(speedup, 0.1), 100))))


def bar(row, top):
    speedup = row.result.speedup
    start, end = sorted([x(1), x(speedup)])
    yield f'<text x="{LEFT - 10}" y="{top + 12}" text-anchor="end">{escape(row.label.replace("`", ""))}</text>'
    colour = "#2a7ab0" if speedup >= 1 else "#c8702a"
    yield f'<rect x="{start}" y="{top}" width="{end - start}" height="16" fill="{colour}"/>'
    if row.target:
        yield f'<path d="M{x(row.target)} {top - 3}v22" stroke="#000" stroke-width="2"/>'
    yield f'<text x="{x(100) + 12}" y="{top + 12}">{ratio(speedup)}{", missed" if row.is_missed else ""}</text>'


def svg(rows):
    height = ROW * len(rows) + 70
    parts = ['<rect width="100%" height="100%" fill="#fff"/>']
    for tick, label in TICKS:
        parts.append(f'<path d="M{x(tick)} 8V{height - 50}" stroke="#ccc"/>')
        parts.append(f'<text x="{x(tick)}" y="{height - 34}" text-anchor="middle">{label}</text>')
    for index, row in enumerate(rows):
        parts += bar(row, 14 + ROW * index)
    parts.append(f'<path d="M{LEFT} {height - 22}v16" stroke="#000" stroke-width="2"/>')
    parts.append(f'<text x="{LEFT + 8}" y="{height - 10}">the target</text>')
    size = f'width="{x(100) + 150}" height="{height}" font-family="sans-serif" font-size="12"'
    return "\n".join([f'<svg xmlns="http://www.w3.org/2000/svg" {size}>', *parts, "</svg>\n"])

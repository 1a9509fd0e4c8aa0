"""Pieces of SVG with a known size, and ways to arrange them. Lengths are CSS pixels, and y points down."""

from collections.abc import Iterable, Sequence
from itertools import accumulate
from typing import NamedTuple

from markupsafe import escape


class Box(NamedTuple):
    svg: str = ""  # with its top left corner at (0, 0)
    width: float = 0
    height: float = 0

    def at(self, x: float, y: float) -> str:
        return f'<g transform="translate({x:.1f} {y:.1f})">{self.svg}</g>' if self.svg and (x or y) else self.svg

    def centred(self, x: float, y: float) -> str:
        return self.at(x - self.width / 2, y - self.height / 2)

    def turned(self) -> "Box":
        """To be read from bottom to top."""
        return Box(f'<g transform="translate(0 {self.width:.1f}) rotate(-90)">{self.svg}</g>', self.height, self.width)


def shape(name: str, inside: str = "", /, **attributes: str | float) -> str:
    """An SVG element."""
    values = {key: f"{value:.6g}" if isinstance(value, float) else value for key, value in attributes.items()}
    start = "".join(f' {key.replace("_", "-")}="{escape(value)}"' for key, value in values.items())
    return f"<{name}{start}>{inside}</{name}>" if inside else f"<{name}{start}/>"


def rectangle(width: float, height: float, fill: str, **attributes: str | float) -> str:
    return shape("rect", width=width, height=height, fill=fill, **attributes)


def rule(x: float, y: float, across: float, down: float, colour: str, thickness: float = 1) -> str:
    return shape("path", d=f"M{x:.1f} {y:.1f}l{across:.1f} {down:.1f}", stroke=colour, stroke_width=thickness)


def column(boxes: Iterable[Box], gap: float) -> Box:
    filled = [box for box in boxes if box.height]
    tops = [0, *accumulate(box.height + gap for box in filled)]
    svg = "".join(box.at(0, top) for box, top in zip(filled, tops, strict=False))
    return Box(svg, max((box.width for box in filled), default=0), max(tops[-1] - gap, 0))


def row(boxes: Sequence[Box], gap: float, centred: bool = False) -> Box:
    lefts, height = [0, *accumulate(box.width + gap for box in boxes)], max((box.height for box in boxes), default=0)
    svg = "".join(
        box.at(left, (height - box.height) / 2 if centred else 0) for box, left in zip(boxes, lefts, strict=False)
    )
    return Box(svg, max(lefts[-1] - gap, 0), height)


def wrapped(boxes: Iterable[Box], width: float, gap: float) -> Box:
    """As many on each line as fit."""
    lines: list[list[Box]] = [[]]
    for box in boxes:
        if sum(other.width + gap for other in lines[-1]) + box.width > width + 0.01:
            lines.append([])
        lines[-1].append(box)
    return column((row(line, gap) for line in lines), gap)

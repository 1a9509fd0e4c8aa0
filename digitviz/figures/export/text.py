"""Sentences and labels as SVG text."""

import re
import unicodedata
from collections.abc import Iterator
from functools import cache
from itertools import groupby
from typing import NamedTuple
from xml.etree.ElementTree import Element

from markupsafe import escape
from PIL import ImageFont

from digitviz.figures.export.boxes import Box, column, shape
from digitviz.figures.export.elements import classes, styles
from digitviz.figures.export.ink import BLACK, MUTED, Ink

FAMILY = "Liberation Sans, Arial, Helvetica, sans-serif"  # all as wide as each other
LINE_HEIGHT = 1.3
LOOKALIKES = str.maketrans("✓✗∎", "√×■")  # for signs that those fonts lack


class Font(NamedTuple):
    size: float = 13
    colour: str = BLACK
    bold: bool = False
    italic: bool = False
    shift: str = ""  # "sub" or "super"


SMALL = Font(11, MUTED)

type Letters = list[tuple[str, Font]]


def letters(element: Element, ink: Ink, font: Font) -> Letters:
    """An element's text, each letter with its font."""
    font, names = _font_for(element, font), classes(element)
    words = element.text or ""
    if "sign" in names:
        words = ink.sign(words)
    found = [(letter, font) for letter in words]
    if "class" in names and not ink.grey:
        found = [("●", font._replace(colour=styles(element)["--c"])), ("\N{NO-BREAK SPACE}", font), *found]
    if "score" in names:
        found = [(" ", font), *found]
    for child in element:
        found += letters(child, ink, font) + [(letter, font) for letter in child.tail or ""]
    return found


def _font_for(element: Element, font: Font) -> Font:
    match element.tag, *classes(element):
        case ["h3"]:
            return Font(16, bold=True)
        case ["h4" | "th" | "dt"]:
            return Font(12, bold=True)
        case [_, "note"]:
            return SMALL
        case [_, "about"]:
            return font._replace(bold=False)
        case ["b"] | [_, "class"]:
            return font._replace(bold=True)
        case ["i"]:
            return font._replace(italic=True)
        case ["small", *_]:
            return Font(0.85 * font.size, MUTED if font.colour == BLACK else font.colour)
        case ["sub" | "sup"]:
            return font._replace(size=0.75 * font.size, shift="sub" if element.tag == "sub" else "super")
    return font


@cache
def _advance(letter: str) -> float:
    """Near enough to break lines by: Pillow's own font is much like Arial, but has only ASCII."""
    if not letter.isascii():
        if unicodedata.east_asian_width(letter) in "WF" or letter == "→":
            return 1
        letter = " " if letter.isspace() else "W" if letter.isupper() else "0"
    return max(_measuring_font().getlength(letter) / 100, 0.28)


@cache
def _measuring_font() -> ImageFont.FreeTypeFont | ImageFont.ImageFont:
    return ImageFont.load_default(100)


def length(text: Letters) -> float:
    return sum(_advance(letter) * font.size * (1.06 if font.bold else 1) for letter, font in text)


def line(text: Letters, width: float | None = None, anchor: str = "start") -> Box:
    """One line. If it is longer than `width` it is set smaller, and then cut short."""
    width = length(text) if width is None else width
    height = LINE_HEIGHT * max((font.size for _, font in text), default=0)
    scale = min(max(width / (length(text) or 1), 0.65), 1)
    while len(text) > 2 and scale * length(text) > width + 0.01:
        text = [*text[:-2], ("…", text[-1][1])]
    spans = [
        _span("".join(letter for letter, _ in run), font, scale) for font, run in groupby(text, lambda pair: pair[1])
    ]
    x = {"start": 0, "middle": width / 2, "end": width}[anchor]
    return Box(shape("text", "".join(spans), x=x, y=0.77 * height, text_anchor=anchor) if text else "", width, height)


def label(words: str, font: Font = SMALL, width: float | None = None, anchor: str = "middle") -> Box:
    return line([(letter, font) for letter in words], width, anchor)


def _span(words: str, font: Font, scale: float) -> str:
    looks = {
        "fill": font.colour != BLACK and font.colour,
        "font_weight": font.bold and "bold",
        "font_style": font.italic and "italic",
        "baseline_shift": font.shift,
    }
    printable = "".join(letter if letter.isprintable() else " " for letter in words.translate(LOOKALIKES))
    given = {name: value for name, value in looks.items() if value}
    return shape("tspan", str(escape(printable)), font_size=round(font.size * scale, 1), **given)


def paragraph(text: Letters, width: float, anchor: str = "start") -> Box:
    return column((line(each, width, anchor) for each in _lines(text, width)), 0)


def _lines(text: Letters, width: float) -> Iterator[Letters]:
    start = end = 0
    for word in re.finditer("→?[^ →]+", "".join(letter for letter, _ in text)):
        if end > start and length(text[start : word.end()]) > width:
            yield text[start:end]
            start = word.start()
        end = word.end()
    yield text[start:end]

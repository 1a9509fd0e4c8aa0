"""The toolkit's bars, plots and legends, on paper."""

import math
import re
from xml.etree.ElementTree import Element

import numpy as np

from digitviz.figures.export.boxes import Box, column, rectangle, row, rule, shape, wrapped
from digitviz.figures.export.elements import classes, find, share, styles, text
from digitviz.figures.export.ink import BLACK, LINE, MUTED, WASH, WHITE, Ink
from digitviz.figures.export.text import SMALL, Font, label, length, letters, line, paragraph
from digitviz.figures.toolkit import palette

STROKES: dict[str, dict[str, str | float]] = {
    "solid": {"stroke_width": 2},
    "dashed": {"stroke_width": 2, "stroke_dasharray": "6 5"},
    "dotted": {"stroke_width": 2, "stroke_dasharray": "0.5 5"},
    "thin": {"stroke_width": 0.8},
    "thick": {"stroke_width": 5, "opacity": 0.35},
}
MOST_NAMED = 18  # in one run of dots: any more would merge


def bars(element: Element, width: float, ink: Ink) -> Box:
    names, figures = ([letters(cell, ink, Font(12)) for cell in element[start::3]] for start in (0, 2))
    left, right = min(max(map(length, names)), 0.4 * width), min(max(map(length, figures)), 0.5 * width)
    room = width - left - right - 12

    def track(span: Element) -> Box:
        svg = rectangle(room, 11, WASH)
        for part in span:
            x, long = room * share(part, "left"), room * share(part, "width")
            if part.tag == "i":
                svg += rectangle(long, 11, ink.colour(styles(part)["background"]), x=x)
            else:
                svg += rule(x, 5.5, long, 0, BLACK, 1.5)
        return Box(svg, room, 11)

    each = zip(names, element[1::3], figures, strict=True)
    return column((row([line(name, left), track(bar), line(end, right, "end")], 6, True) for name, bar, end in each), 1)


def plot(element: Element, width: float, ink: Ink) -> Box:
    y_title, area, x_title = element
    ups = {share(tick, "bottom"): label(text(tick), anchor="end") for tick in find(area, "y")}
    left = 24 + max((tick.width for tick in ups.values()), default=0)
    across = width - left - 10
    down = 0.7 * across if "scatter" in classes(area) else 180
    svg = rule(0, down, across, 0, MUTED)
    for place, number in ups.items():
        y = down * (1 - place)
        svg += rule(0, y, across, 0, LINE, 0.5) + number.centred(-5 - number.width / 2, y)
    for tick in find(area, "x"):
        x = across * share(tick, "left")
        svg += rule(x, down, 0, 3, MUTED) + label(text(tick)).centred(x, down + 11)
    drawing, scale, symbols = (
        next(area.iter("svg")),
        np.array([across, down]) / 1000,
        _symbols(area) if ink.grey else {},
    )
    marks = "".join(_mark(mark, scale, ink) for mark in drawing)
    svg += shape("g", marks, fill="none", stroke_linecap="round", stroke_linejoin="round")
    svg += _named_dots(drawing, scale, symbols, beside=8)
    for pin in find(area, "pin"):
        box = _pin(pin[0], ink, symbols)
        x = np.clip(across * share(pin, "left"), box.width / 2, across - box.width / 2)  # whole, however long its name
        svg += box.centred(x, down * share(pin, "top"))
    svg += label(text(y_title), width=down).turned().at(-left, 0) + label(text(x_title), width=across).at(0, down + 20)
    return Box(Box(svg).at(left, 8), width, down + 43)


def _points(element: Element, scale: np.ndarray) -> list[list[float]]:
    numbers = re.findall(r"(-?\d+)[ ,](-?\d+)", element.get("points") or element.get("d", ""))
    return (np.array(numbers, float).reshape(-1, 2) * scale).tolist()


def _mark(element: Element, scale: np.ndarray, ink: Ink) -> str:
    if element.tag == "g":
        return shape("g", "".join(_mark(inner, scale, ink) for inner in element), opacity=element.attrib["opacity"])
    points, colour = [f"{x:.1f} {y:.1f}" for x, y in _points(element, scale)], styles(element)["stroke"]
    if element.tag == "polyline":
        return shape("polyline", points=" ".join(points), stroke=ink.colour(colour), **STROKES[classes(element)[0]])
    dots, size = "".join(f"M{point}h.01" for point in points), 0.85 * float(styles(element)["--size"])
    stroke = LINE if ink.grey and colour in palette.CLASS_OF else ink.colour(colour)
    return shape("path", d=dots, stroke=stroke, stroke_width=size) if points else ""


def _symbols(area: Element) -> dict[str, str]:
    """What stands for each class's colour in grey: its name if they are all short, or else its number."""
    names = {styles(name)["--c"]: text(name) for name in find(area, "class")}
    short = all(len(name) <= 2 for name in names.values())
    return {
        colour: names.get(colour, str(number)) if short else str(number) for colour, number in palette.CLASS_OF.items()
    }


def _named_dots(group: Element, scale: np.ndarray, symbols: dict[str, str], beside: float) -> str:
    """A class's symbol on some of its dots. Those outside the cloud's group are ringed, so theirs goes `beside`."""
    svg = ""
    for element in group:
        if element.tag == "g":
            svg += shape("g", _named_dots(element, scale, symbols, 0), opacity=element.attrib["opacity"])
        elif (symbol := symbols.get(styles(element)["stroke"])) and (points := _points(element, scale)):
            name = label(symbol, Font(9, bold=True))
            svg += "".join(name.centred(x + beside, y) for x, y in points[:: math.ceil(len(points) / MOST_NAMED)])
    return svg


def _pin(element: Element, ink: Ink, symbols: dict[str, str]) -> Box:
    if "flag" in classes(element):
        flag = label(text(element), Font(11, ink.colour(palette.ACCENT), bold=True))
        backed = Box(rectangle(flag.width, flag.height, WHITE) + flag.svg)
        return flag._replace(svg=backed.at(0, flag.height * share(element, "--side")))
    colour, name = styles(element)["--c"], text(element)
    font = Font(10 if "line-name" in classes(element) else 14, bold=True)
    if "thumb" in classes(element):
        inside = ink.picture(element[0].attrib["src"], 24)
    else:
        name = name if symbols.get(colour, name) == name else f"{symbols[colour]}: {name}"
        inside = label(name, font, min(label(name, font).width, 90) + 10)
    frame = rectangle(inside.width, inside.height, WHITE, stroke=ink.colour(colour), stroke_width=2, rx=2)
    return inside._replace(svg=frame + inside.svg)


def key(element: Element, width: float, ink: Ink) -> Box:
    def entry(span: Element) -> Box:
        _, stroke, colour = styles(span[0])["border-top"].split()
        sample = shape("path", d="M1 0h22", stroke=ink.colour(colour), stroke_linecap="round", **STROKES[stroke])
        return row([Box(sample, 24), label(text(span), anchor="start")], 5, centred=True)

    return wrapped(map(entry, element), width, 8)


def legend(element: Element, width: float, ink: Ink) -> Box:
    scale, words = element
    ramp = scale[0]
    stops = tuple(re.findall(r"#\w+", styles(ramp)["background"]))
    low, high = label(scale.text or ""), label(ramp.tail or "")
    shown = row([low, ink.ramp(stops, np.clip(width - low.width - high.width - 8, 15, 80), 9), high], 4, True)
    meaning = letters(words, ink, SMALL)
    return wrapped([shown, paragraph(meaning, min(length(meaning) + 1, width))], width, 6)

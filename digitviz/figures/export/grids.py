"""Tiles, matrices, the heatmap and tables, on paper."""

from itertools import zip_longest
from xml.etree.ElementTree import Element

from digitviz.figures.export.boxes import Box, column, rectangle, row, rule, shape, wrapped
from digitviz.figures.export.elements import classes, find, share, styles, text
from digitviz.figures.export.ink import BLACK, LINE, WASH, WHITE, Ink
from digitviz.figures.export.text import SMALL, Font, label, length, letters, line, paragraph

TILES = {"small": 43, "medium": 58, "large": 120, "row": 58, "deciding": 44}  # their least widths
BADGES = {"wrong": "var(--wrong)", "dead": "var(--wrong)", "rare": "var(--warning)"}
GAP = 4


def tiles(element: Element, width: float, ink: Ink) -> Box:
    """A few tiles grow to twice their least width."""
    least = TILES[classes(element)[1]] * (1.5 if find(element, "long") else 1)
    across = max(min((width + GAP) // (least + GAP), len(element)), 1)
    side = min((width + GAP) / across - GAP, 2 * least)
    return wrapped((tile(each, side, ink) for each in element), width, GAP)


def tile(element: Element, width: float, ink: Ink) -> Box:
    if not len(element):
        return picture(element, width, ink) if element.tag == "img" else Box("", width)
    badge = next((BADGES[name] for name in classes(element) if name in BADGES), None)
    font, parts = Font(10 if width < 50 else 12, WHITE if badge else BLACK), []
    for part in element:
        if part.tag in ("img", "svg"):
            parts.append(picture(part, width, ink))
        elif "sequence" in classes(part):
            parts.append(sequence(part, width, ink))
        else:
            caption = paragraph(letters(part, ink, font), width, "middle")
            behind = rectangle(width, caption.height, ink.colour(badge)) if badge else ""
            parts.append(caption._replace(svg=behind + caption.svg))
    box = column(parts, 0)
    if "off" in classes(element):
        veil = rectangle(width, parts[0].height, WHITE, opacity=0.8)
        return box._replace(svg=box.svg + veil + label("off", Font(bold=True)).centred(width / 2, parts[0].height / 2))
    return box


def picture(element: Element, width: float, ink: Ink) -> Box:
    """Pixels, or a drawing's strokes."""
    if element.tag == "img":
        return ink.picture(element.attrib["src"], width)
    scale = width / float(element.attrib["viewbox"].split()[2])
    looks = {"stroke_linecap": "round", "stroke_linejoin": "round", "transform": f"scale({scale:.4f})"}
    strokes = shape("path", d=element[0].attrib["d"], fill="none", stroke=BLACK, stroke_width=14, **looks)
    return Box(rectangle(width, width, "none", stroke=LINE, stroke_width=0.5) + strokes, width, width)


def sequence(element: Element, width: float, ink: Ink) -> Box:
    image = element[0].attrib
    return ink.picture(image["src"], width, min(max(width * int(image["height"]) / int(image["width"]), 40), 220))


def marked(element: Element, width: float, ink: Ink) -> Box:
    """A picture, with a frame round some of it."""
    image, *marks = element
    box = picture(image, width, ink)
    for mark in marks:
        x, wide = (box.width * share(mark, name) for name in ("left", "width"))
        y, high = (box.height * share(mark, name) for name in ("top", "height"))
        frames = (
            rectangle(wide, high, "none", x=x, y=y, stroke=colour, stroke_width=thick)
            for colour, thick in ((WHITE, 3), (BLACK, 1.5))
        )
        box = box._replace(svg=box.svg + "".join(frames))
    return box


def numbers(element: Element, width: float, ink: Ink) -> Box:
    """They need no colours to be read."""
    side = width / int(styles(element)["--across"])
    square = rectangle(side, side, "none", stroke=LINE, stroke_width=0.5)
    cells = (label(text(cell), Font(10), side - 2).centred(side / 2, side / 2) for cell in element)
    return wrapped((Box(square + cell, side, side) for cell in cells), width, 0)


def matrix(element: Element, width: float, ink: Ink) -> Box:
    across = int(styles(element)["--across"])
    font = Font(min(0.4 * width / (across + 1), 13))
    tops, sides = ([letters(name, ink, font) for name in find(element, kind)] for kind in ("top", "side"))
    left = min(max(map(length, sides)), 0.25 * width) + 4
    wide = (width - left) / across
    high = min(wide, 36)

    def cell(each: Element) -> Box:
        wrong = "miss" in classes(each)
        hue, depth = ink.colour("var(--wrong)" if wrong else "var(--second)"), float(styles(each)["--depth"])
        size = 0.96 * wide, high - 0.04 * wide
        svg = rectangle(*size, WASH) + rectangle(*size, hue, opacity=0.62 * depth)
        return Box(
            svg + label(text(each), font._replace(bold=wrong), 0.9 * wide).centred(wide / 2, high / 2), wide, high
        )

    if "long" in classes(element):
        upright = [line(name, left).turned() for name in tops]
        heads = [Box(name.at((wide - name.width) / 2, 0), wide, name.height) for name in upright]
    else:
        heads = [line(name, wide, "middle") for name in tops]
    lines = [row([Box("", left), *heads], 0)]
    for place, name in enumerate(sides, start=1):
        these = element[place * (across + 1) + 1 :][:across]
        lines.append(row([line(name, left - 4, "end")._replace(width=left), *map(cell, these)], 0, centred=True))
    return column(lines, 0)


def titled_matrix(element: Element, width: float, ink: Ink) -> Box:
    x_title, y_title, numbers = element
    body = matrix(numbers, width - 18, ink)
    beside = label(text(y_title), width=body.height).turned()._replace(width=18)
    return column([label(text(x_title), width=width), row([beside, body], 0)], 2)


def heatmap(element: Element, width: float, ink: Ink) -> Box:
    def block(each: Element) -> Box:
        heading, (names, *units) = each
        left = min(max(label(text(name)).width for name in names), 70)
        rows = column((label(text(name), SMALL._replace(size=10), left, "end") for name in names), 0)
        wide = min(11, (width - left - 3) / len(units))
        image = row([ink.picture(unit[0].attrib["src"], wide, rows.height, framed=False) for unit in units], 0)
        frame = rectangle(image.width, image.height, "none", stroke=LINE, stroke_width=0.5)
        above = row([Box("", left), line(letters(heading, ink, Font()))], 3)
        return column([above, row([rows, image._replace(svg=image.svg + frame)], 3)], 2)

    return wrapped(map(block, element), width, 12)


def table(element: Element, width: float, ink: Ink) -> Box:
    """Each column's width is in proportion to its longest cell, and some air."""
    cells = [[letters(cell, ink, Font()) for cell in each] for each in element.iter("tr")]
    wanted = [max(map(length, down)) + 2 * GAP for down in zip_longest(*cells, fillvalue=[])]
    lines = []
    for each in cells:
        parts = [
            paragraph(cell, width * wanted[place] / sum(wanted), "end" if place else "start")
            for place, cell in enumerate(each)
        ]
        lines += [row(parts, 0), Box(rule(0, 0, width, 0, LINE), width, 1)]
    return column(lines, 4)

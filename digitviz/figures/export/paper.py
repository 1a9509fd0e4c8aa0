"""A figure laid out for paper, as SVG. This does for print what the stylesheet does for a screen."""

from collections.abc import Callable
from xml.etree.ElementTree import Element

from markupsafe import escape

from digitviz.figures.export import charts, diagram, grids
from digitviz.figures.export.boxes import Box, column, rectangle, row, shape, wrapped
from digitviz.figures.export.elements import children, classes, find, title
from digitviz.figures.export.ink import WHITE, Ink
from digitviz.figures.export.text import FAMILY, Font, letters, line, paragraph

WIDTH, MARGIN, GAP = 660, 10, 16  # with its margins, 18 cm
TEXT = {"p", "h3", "h4", "dt", "dd", "span", "b"}

# Elements that set their children side by side, and each column's share of the width.
COLUMNS = {"unit": (1, 3), "moved": (1, 1), "two": (1, 1), "four": (1, 1), "sum": (5, 1, 5, 1, 5, 6)}
COLUMNS |= {"equations": (1, 1, 1, 1), "update": (5, 1, 5, 1, 5), "attack": (16, 5, 16, 1, 16)}
MOST_ROWS = 32  # in matrices side by side, all told: with more, their numbers would be too small to read
STAGES = {"picture": 95, "worked": 135, "words": 205}  # their least widths

type Painter = Callable[[Element, float, Ink], Box]


def svg(root: Element, ink: Ink, zoom: float = 1) -> str:
    body = column((lay_out(child, WIDTH, ink) for child in children(root)), GAP)
    width, height = WIDTH + 2 * MARGIN, round(body.height) + 2 * MARGIN
    inside = f"<title>{escape(' '.join(filter(str.isprintable, title(root).split())))}</title>"
    names = {"xmlns": "http://www.w3.org/2000/svg", "xmlns:xlink": "http://www.w3.org/1999/xlink"}
    return shape(
        "svg",
        inside + rectangle(width, height, WHITE) + body.at(MARGIN, MARGIN),
        **names,
        width=zoom * width,
        height=zoom * height,
        viewBox=f"0 0 {width} {height}",
        font_family=FAMILY,
        image_rendering="optimizeSpeed",
        style="image-rendering:pixelated",
    )


def lay_out(element: Element, width: float, ink: Ink) -> Box:
    """An element that has no painter of its own is a paragraph, or else its children one below the other."""
    for name in [*reversed(classes(element)), element.tag]:
        if name in PAINTERS:
            return PAINTERS[name](element, width, ink)._replace(width=width)
    if element.tag in TEXT:
        return paragraph(letters(element, ink, Font()), width)
    return column((lay_out(child, width, ink) for child in children(element)), 7)._replace(width=width)


def _columns(element: Element, width: float, ink: Ink) -> Box:
    parts, name = children(element), classes(element)[0]
    across = 1 if len(find(element, "side")) > MOST_ROWS else min(len(parts), 2)
    shares = COLUMNS.get(name, (1,) * across)
    unit = (width - GAP * (len(shares) - 1)) / max(sum(shares), 1)
    boxes = [lay_out(part, unit * shares[place % len(shares)], ink) for place, part in enumerate(parts)]
    return row(boxes, GAP, centred=True) if name in ("sum", "update", "attack") else wrapped(boxes, width, GAP)


def _flow(element: Element, width: float, ink: Ink) -> Box:
    """Stages go on to a new line when one is full."""
    lines: list[list[Element]] = [[]]
    for stage in element:
        if _least_width([*lines[-1], stage]) > width:
            lines.append([])
        lines[-1].append(stage)
    return column((_stages(stages, width, ink) for stages in lines if stages), GAP)


def _least_width(stages: list[Element]) -> float:
    return sum(STAGES[classes(stage)[1]] + GAP for stage in stages) - GAP


def _stages(stages: list[Element], width: float, ink: Ink) -> Box:
    """Words share the room that pictures leave."""
    kinds = [classes(stage)[1] for stage in stages]
    spare = (width - _least_width(stages)) / max(kinds.count("words"), 1)
    widths = STAGES | {"words": STAGES["words"] + spare}
    return row([lay_out(stage, widths[kind], ink) for stage, kind in zip(stages, kinds, strict=True)], GAP)


def _terms(element: Element, width: float, ink: Ink) -> Box:
    return wrapped((line(letters(term, ink, Font(12))) for term in element), width, 10)


def _plot(element: Element, width: float, ink: Ink) -> Box:
    return (grids.titled_matrix if find(element, "matrix") else charts.plot)(element, width, ink)


PAINTERS: dict[str, Painter] = {
    **dict.fromkeys([*COLUMNS, "across"], _columns),
    "flow": _flow,
    "plot": _plot,
    "bars": charts.bars,
    "key": charts.key,
    "legend": charts.legend,
    "tiles": grids.tiles,
    "tile": grids.tile,
    "diagram": diagram.diagram,
    "marked": grids.marked,
    "numbers": grids.numbers,
    "terms": _terms,
    "img": grids.picture,
    "sequence": grids.sequence,
    "matrix": grids.matrix,
    "heatmap": grids.heatmap,
    "equation": grids.equation,
    "table": grids.table,
}

"""The network's diagram on paper: its wide layout, black on white."""

from xml.etree.ElementTree import Element

from digitviz.figures.export.boxes import Box, column, rectangle, row, shape
from digitviz.figures.export.elements import classes, find, share, styles, text
from digitviz.figures.export.ink import BLACK, LINE, MUTED, Ink
from digitviz.figures.export.text import Font, label
from digitviz.figures.toolkit.palette import NEGATIVE, POSITIVE

HEADINGS = 44  # their height


def diagram(element: Element, width: float, ink: Ink) -> Box:
    """It is drawn in its own units, and then scaled to the page."""
    (edges,), layers, (winner,) = (find(element, name) for name in ("wide", "layer", "winner"))
    length, across = map(float, edges.attrib["viewbox"].split()[2:])
    lengths = [float(styles(each)["--length"]) for each in (*layers, winner)]
    blocks = row([_layer(layer, across, ink) for layer in layers], (length - sum(lengths)) / (len(layers) - 1))
    answer = (
        column(
            [
                label(text(winner[0]), Font(56, bold=True), lengths[-1]),
                label(winner[0].tail or "", Font(17), lengths[-1]),
            ],
            0,
        )
        if len(winner)
        else Box()
    )
    svg = (
        blocks.svg
        + "".join(_edges(path, ink) for path in edges)
        + answer.at(blocks.width, (across - answer.height) / 2)
    )
    scale = width / length
    return Box(
        shape("g", Box(svg).at(0, HEADINGS), transform=f"scale({scale:.4f})"), width, scale * (across + HEADINGS)
    )


def _edges(path: Element, ink: Ink) -> str:
    raises, strength = "raises" in classes(path), int(styles(path)["--strength"])
    return shape(
        "path",
        d=path.attrib["d"],
        fill="none",
        stroke=BLACK if ink.grey else ink.colour(POSITIVE if raises else NEGATIVE),
        stroke_width=0.3 + 0.14 * strength**2,
        stroke_dasharray="5 3" if ink.grey and not raises else "none",
        opacity=0.3 + 0.15 * strength,
    )


def _layer(element: Element, across: float, ink: Ink) -> Box:
    heading, nodes = element
    length, pitch, per_line = (float(styles(element)[name]) for name in ("--length", "--pitch", "--per-line"))
    words = [
        label(heading.text or "", Font(16, bold=True), length + 55),
        label(text(heading[0]), Font(14, MUTED), length + 55),
    ]
    svg = column(words, 0).at(-27.5, -HEADINGS)
    for place, node in enumerate(nodes):
        line, slot = divmod(place, per_line)
        svg += _node(node, pitch, length, ink).at(line * pitch, (across + (2 * slot - per_line) * pitch) / 2)
    return Box(svg, length, across)


def _node(node: Element, pitch: float, length: float, ink: Ink) -> Box:
    if "map" in classes(node):
        return Box(ink.picture(node[0].attrib["src"], pitch - 3, pitch - 3).at(1.5, 1.5))
    if "dot" in classes(node):
        colour, rim = ink.colour(styles(node)["--c"]), BLACK if "lit" in classes(node) else LINE
        return Box(shape("circle", cx=pitch / 2, cy=pitch / 2, r=0.32 * pitch, fill=colour, stroke=rim))
    dot, name, chance = node
    room, font = length - pitch - 5, Font(15, bold=chance.tag == "b")
    words = row([label(text(name), font, room - 48, "start"), label(text(chance), font, 48, "end")], 0)
    bar = rectangle(room, 3, LINE, y=21) + rectangle(room * share(node, "--share"), 3, BLACK, y=21)
    return Box(_node(dot, pitch, length, ink).svg + Box(words.svg + bar).at(pitch, pitch / 2 - 13))

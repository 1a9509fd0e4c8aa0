"""The network drawn: the image, its layers and the answer, joined by the edges that matter most.

It is laid out twice, from left to right for a wide card and from top to bottom for a phone. diagram.css shows one.
"""

import math
from collections import defaultdict
from itertools import accumulate
from typing import Any, NamedTuple
from urllib.parse import urlencode

from digitviz.analysis.contributions import Place
from digitviz.analysis.diagram import Column, Diagram
from digitviz.analysis.reading import Reading
from digitviz.analysis.wording import probability
from digitviz.figures.toolkit.charts import class_name, long_names, signed
from digitviz.figures.toolkit.figure import Figure
from digitviz.figures.toolkit.markup import Html, Intent, button, card, hint, join, map_button, note, tag
from digitviz.figures.toolkit.palette import GLOW
from digitviz.figures.toolkit.pixels import BLUE_LINE, RED_LINE, Scale, picture

# In the diagram's own units, along the flow and across it.
LENGTH, ACROSS = 1000, 352
IMAGE, OUTPUT, ANSWER = 150, 125, 85
SHORT_OUTPUT, TALL_GAP = 66, 62
STRENGTHS = 4  # of an edge's line


class Block(NamedTuple):
    """A layer's nodes, in lines across the flow."""

    name: str
    units: list[int]
    per_line: int
    pitch: float
    length: float
    cells: tuple[int, ...] = ()  # if its nodes are maps, their size before any pooling


def view(
    found: Diagram, what: str, key: str = "node", current: Intent | None = None, detail: str = "arithmetic"
) -> Figure:
    """`key` is the one of the address that a tap on a node sets."""
    subject, reading, shown = found.subject, found.reading, len(found.columns) - 1
    blocks = [Block("pixels", [0], 1, IMAGE, IMAGE, found.image.shape), *map(_block, found.columns)]
    long = long_names(subject.classes)
    wide = [block.length for block in blocks] + [ANSWER]
    tall = [*wide[:-2], OUTPUT if long else SHORT_OUTPUT]
    height = sum(tall) + TALL_GAP * (len(tall) - 1)
    size = "{}×{} pixels".format(*found.image.shape)
    drawing = tag(
        f"div.diagram{'.choosing' if found.chosen else ''}{'.backward' if found.backward else ''}{long}",
        _edges(found, blocks, _starts(wide, LENGTH), "wide", f"0 0 {LENGTH} {ACROSS}"),
        _edges(found, blocks, _starts(tall, height), "tall", f"0 0 {ACROSS} {height:.0f}"),
        _layer(blocks[0], "image", size, tag("div.map", picture(found.image, what))),
        [_column(found, column, block, key) for column, block in zip(found.columns, blocks[1:], strict=True)],
        _answer(reading, key),
        style=f"--height:{height:.0f};--short:{tall[-1]}",
    )
    words = note(
        "A node shows the loss's slope for its sum, and is hollow if there is none. Edges act on the loss: "
        if found.backward
        else "Edges are the largest contributions to each sum, from the answer back: ",
        [RED_LINE, " raises it, and ", BLUE_LINE, " lowers it. "],
        shown < found.depth
        and f"These are {shown} of its {found.depth} hidden layers, and edges pass through the rest. ",
        hint(f"Tap any node to see its {detail}."),
    )
    rows: list[Any] = []
    if reading:
        rows = [
            ("class", "score", "probability"),
            *zip(subject.classes, reading.scores, reading.probabilities, strict=True),
        ]
    title = join(_verdict(reading, what), subject.circumstances) if reading else join("At rest. ", hint(what))
    return card(
        "diagram",
        title,
        tag("div.night", drawing),
        tag("div.caption", _legends(found), words),
        about=subject.title,
        rows=rows,
        current=current,
    )


def _verdict(reading: Reading, what: str) -> Html:
    answer = tag("span.answer", class_name(reading.subject.classes, reading.answer), role="status")
    if reading.label is None:
        return join(what, " is read as ", answer)
    if reading.label == reading.answer:
        return join(what, " is rightly read as ", answer)
    return join(what, " is ", class_name(reading.subject.classes, reading.label), ", misread as ", answer)


def _legends(found: Diagram) -> list[Html]:
    """Each layer has a scale of its own, up to its largest value."""
    signs = {_scale(found, column).signed for column in found.columns}
    return [Scale(1, sign).legend("", ("−" if sign else "0", "a layer's largest")) for sign in sorted(signs)]


def _scale(found: Diagram, column: Column) -> Scale:
    scale = Scale.for_activations(column.values)
    return Scale(scale.limit) if found.backward else scale


def _block(column: Column) -> Block:
    name, units, cells = column.layer.name, column.units, column.cells
    if name == "output":
        return Block(name, units, len(units), ACROSS / max(len(units), 10), OUTPUT)
    lines = math.ceil(len(units) / (8 if cells else 16))
    per_line = math.ceil(len(units) / lines)
    pitch = min(ACROSS / per_line, (64, 44, 44, 35)[lines - 1] if cells else 35)
    return Block(name, units, per_line, pitch, lines * pitch, cells)


def _layer(block: Block, name: str, size: str, nodes: Any) -> Html:
    grid = tag("div.nodes", nodes, role="group", aria_label=name)
    style = f"--length:{block.length:.1f};--pitch:{block.pitch:.1f};--per-line:{block.per_line}"
    return tag(
        f"div.layer{'.output' if block.name == 'output' else ''}",
        tag("h4", name, tag("small", size)),
        grid,
        style=style,
    )


def _column(found: Diagram, column: Column, block: Block, key: str) -> Html:
    layer, scale = column.layer, _scale(found, column)
    into = [edge for edge in found.edges if found.chosen in (None, edge.target)]
    lit = {end.unit for edge in into for end in edge[:2] if end.layer == layer.name}
    kinds = [".lit" if unit in lit else "" for unit in column.units]
    colours = [] if block.cells else scale.colours(column.values)
    if found.backward:  # a node that the error does not reach stays hollow
        colours = [colour if value else GLOW[0] for colour, value in zip(colours, column.values, strict=False)]
    each = zip(column.units, column.values.tolist(), colours, kinds, strict=True)
    nodes: Any
    if layer.name == "output":
        nodes = [_class(found, unit, value, colour, kind, key) for unit, value, colour, kind in each]
    elif block.cells:
        nodes = [
            map_button(f"map{kind}", key, f"{layer.name},{unit}", column.cells, f"Map {unit}", scale.picture(values))
            for unit, values, kind in zip(column.units, column.values, kinds, strict=True)
        ]
    else:
        start = urlencode({key: f"{layer.name},"})
        nodes = Html(  # written out: these are most of a click's tags
            "".join(
                f'<button class="dot {kind[1:]}" data-set="{start}{unit}" title="Unit {unit}: {value:.2f}" '
                f'style="--c:{colour}"></button>'
                for unit, value, colour, kind in each
            )
        )
    some = f"{len(column.units)} of " if len(column.units) < layer.units else ""
    return _layer(block, f"{layer.name}: {some}{layer.units:,}", _parameters(column), nodes)


def _parameters(column: Column) -> str:
    """Such as "784 × 128 + 128": the weights, and then the biases with any norm's."""
    total, weights = column.layer.parameters, math.prod(column.weights)
    if column.layer.kind in ("recurrent", "other") or total < weights:
        return f"{total:,} parameters" if total else ""
    outputs, *inputs = column.weights
    return f"{'×'.join(map(str, inputs))} × {outputs}" + (f" + {total - weights}" if total > weights else "")


def _class(found: Diagram, label: int, value: float, colour: str, kind: str, key: str) -> Html:
    name, reading = found.subject.classes[label], found.reading
    number = signed(value, ".3f") if found.backward else probability(value)
    text = tag("b" if reading and label == reading.answer else "span", reading and number)
    parts = tag("i.dot", style=f"--c:{colour}"), tag("span", name), text
    return button(
        f"outcome{kind}", {key: f"output,{label}"}, f"Output {name}", parts, style=f"--share:{abs(value):.0%}"
    )


def _answer(reading: Reading | None, key: str) -> Html:
    style = f"--length:{ANSWER}"
    if reading is None:
        return tag("div.winner", style=style)
    words = tag("b", reading.subject.classes[reading.answer]), probability(reading.probabilities[reading.answer])
    return button("winner", {key: f"output,{reading.answer}"}, "From scores to probabilities", words, style=style)


def _starts(lengths: list[float], total: float) -> list[float]:
    """Where blocks begin, if they are spread evenly. The answer stays beside the output."""
    gap = (total - sum(lengths)) / (len(lengths) - (2 if total == LENGTH else 1))
    return [0, *accumulate(length + gap for length in lengths)]


def _edges(found: Diagram, blocks: list[Block], starts: list[float], way: str, box: str) -> Html:
    """Edges that look alike make one path."""
    places = {block.name: (block, start) for block, start in zip(blocks, starts, strict=False)}

    def point(place: Place) -> tuple[float, float]:
        block, start = places[place.layer]
        line, slot = divmod(block.units.index(place.unit), block.per_line)
        along, across = start + (line + 0.5) * block.pitch, (ACROSS + (2 * slot + 1 - block.per_line) * block.pitch) / 2
        x, y = (along, across) if way == "wide" else (across, along)
        if place.cell:
            (row, column), (rows, columns) = place.cell, block.cells
            x, y = (
                x + ((column + 0.5) / columns - 0.5) * (block.pitch - 3),
                y + ((row + 0.5) / rows - 0.5) * (block.pitch - 3),
            )
        return x, y

    largest, paths = defaultdict[str, float](float), defaultdict[tuple[bool, int, bool], str](str)
    for edge in found.edges:
        largest[edge.target.layer] = max(largest[edge.target.layer], abs(edge.amount))
    for source, target, amount in found.edges:
        (x0, y0), (x1, y1) = point(source), point(target)
        x, y = (x0 + x1) / 2, (y0 + y1) / 2
        bends = (x, y0, x, y1) if way == "wide" else (x0, y, x1, y)
        strength = math.ceil(STRENGTHS * abs(amount) / largest[target.layer])
        paths[target == found.chosen, strength, amount > 0] += (
            "M{:.0f} {:.0f}C{:.0f} {:.0f} {:.0f} {:.0f} {:.0f} {:.0f}".format(x0, y0, *bends, x1, y1)
        )
    lines = [
        tag(
            f"path.{'raises' if raises else 'lowers'}{'.lit' if lit else ''}",
            d=Html(path),
            style=f"--strength:{strength}",
        )
        for (lit, strength, raises), path in sorted(paths.items())
    ]
    return tag(f"svg.{way}", lines, viewBox=box, aria_hidden="true")

"""A network as nodes and edges, with the edges that matter most for one image."""

from collections import Counter
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from digitviz.analysis.contributions import CutPass, Place
from digitviz.analysis.reading import Reading, explain
from digitviz.analysis.subject import Subject
from digitviz.analysis.units import main_layers
from digitviz.cache import Record, recorded
from digitviz.networks import PIXELS, Layer
from digitviz.run import Run

FOLLOWED = 12  # nodes of each layer whose inputs are drawn
EDGES = 5  # into each of those
MAIN_EDGES = 10  # into the answer, and into a chosen node
MOST_CLASSES = 10
MOST_DOTS = {1: 128, 2: 128, 3: 96, 4: 64}  # units of a layer, by the number of layers that share the screen
MOST_MAPS = {1: 32, 2: 32, 3: 32, 4: 16}


class Edge(NamedTuple):
    source: Place
    target: Place
    amount: float


class Column(Record):
    """The units of a layer that are drawn: all, or those that matter most."""

    layer: Layer
    weights: tuple[int, ...]  # their shape
    units: list[int]
    values: np.ndarray  # (units,) or (units, height, width); for the output, probabilities
    cells: tuple[int, ...]  # the size of a map of sums, before any pooling


class Diagram(Record):
    subject: Subject
    image: np.ndarray
    reading: Reading | None  # None while there is no image to read
    columns: list[Column]  # the output's is the last
    depth: int  # the number of hidden layers, of which a deep network's diagram has only some
    edges: list[Edge]
    chosen: Place | None


def diagram(run: Run, reading: Reading, chosen: Place | None = None) -> Diagram:
    """It walks back from the answer and its rival, along the largest contributions to each sum."""
    model, hidden = run.model, main_layers(run.model)
    cut = CutPass(model, reading.image, hidden, FOLLOWED)
    chosen = cut.resolve(chosen) if chosen and chosen.layer in cut.sums else None
    answer = Place("output", reading.answer)
    weight = {name: Counter[int]() for name in (PIXELS, *hidden, "output")}  # how much each unit matters
    weight["output"].update({reading.answer: 2, reading.rival: 1})

    edges, columns = list[Edge](), list[Column]()
    for name in ["output", *reversed(hidden)]:
        first = [chosen.unit] if chosen and chosen.layer == name else []
        ranked = list(dict.fromkeys([*first, *(unit for unit, _ in weight[name].most_common())]))
        targets = [chosen if chosen and unit in first else cut.resolve(Place(name, unit)) for unit in ranked[:FOLLOWED]]
        for target, inputs in zip(targets, cut.largest(targets, MAIN_EDGES) if targets else [], strict=True):
            for source, amount in inputs[: MAIN_EDGES if target in (answer, chosen) else EDGES]:
                edges.append(Edge(source, target, amount))
                weight[source.layer][source.unit] += abs(amount) * (1e6 if target == chosen else 1)  # type: ignore[assignment]

        values = reading.probabilities if name == "output" else cut.values[name][0].detach().numpy()
        most = MOST_CLASSES if name == "output" else (MOST_MAPS if values.ndim > 1 else MOST_DOTS)[len(hidden)]
        loudest = np.argsort(-np.abs(values).reshape(len(values), -1).max(1), kind="stable")[:most].tolist()
        units, layer = sorted(list(dict.fromkeys([*ranked, *loudest]))[:most]), model.layers[name]
        shape = tuple(model.weight(name).shape) if layer.weights else ()
        columns.insert(0, Column(layer, shape, units, values[units], tuple(cut.sums[name].shape[2:])))

    drawn = {PIXELS: [0]} | {column.layer.name: column.units for column in columns}
    edges = [edge for edge in edges if edge.source.unit in drawn[edge.source.layer]]
    return Diagram(reading.subject, reading.image, reading, columns, len(model.hidden), edges, chosen)


@recorded
def unlit(run: Run) -> Diagram:
    """The network alone, waiting for an image."""
    found = diagram(run, explain(run, np.zeros(run.model.shape, np.float32)))
    columns = [replace(column, values=np.zeros_like(column.values)) for column in found.columns]
    return replace(found, reading=None, columns=columns, edges=[])

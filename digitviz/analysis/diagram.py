"""A network as nodes and edges, with the edges that matter most for one image."""

from collections import defaultdict
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from digitviz.analysis.contributions import CutPass, Place
from digitviz.analysis.reading import Reading, explain
from digitviz.analysis.subject import Subject
from digitviz.analysis.units import main_layers
from digitviz.cache import Record, recorded
from digitviz.networks import PIXELS, Layer, Network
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
    backward: bool = False  # if so, nodes hold the loss's slope for their sums, and edges their effect on the loss


def diagram(run: Run, reading: Reading, chosen: Place | None = None) -> Diagram:
    return diagram_of_model(run.model, reading, chosen)


def diagram_of_model(model: Network, reading: Reading, chosen: Place | None) -> Diagram:
    """It walks back from the answer and its rival, along the largest contributions to each sum."""
    hidden = _drawn_layers(model, chosen)
    cut = CutPass(model, reading.image, hidden, FOLLOWED)
    chosen = chosen and cut.resolve(chosen)
    answer = Place("output", reading.answer)

    edges, columns = list[Edge](), list[Column]()
    for name in ["output", *reversed(hidden)]:
        ranked = _ranked(name, edges, chosen, [answer, Place("output", reading.rival)])
        targets = [cut.resolve(place) for place in ranked[:FOLLOWED]]
        for target, inputs in zip(targets, cut.largest(targets, MAIN_EDGES) if targets else [], strict=True):
            count = MAIN_EDGES if (target.layer, target.unit) == answer[:2] or target == chosen else EDGES
            edges += [Edge(source, target, amount) for source, amount in inputs[:count]]

        values = reading.probabilities if name == "output" else cut.values[name][0].detach().numpy()
        most = MOST_CLASSES if name == "output" else (MOST_MAPS if values.ndim > 1 else MOST_DOTS)[len(hidden)]
        loudest = np.argsort(-np.abs(values).reshape(len(values), -1).max(1), kind="stable")[:most].tolist()
        units = sorted(list(dict.fromkeys([*(place.unit for place in ranked), *loudest]))[:most])
        layer = model.layers[name]
        shape = tuple(model.weight(name).shape) if layer.weights else ()
        columns.insert(0, Column(layer, shape, units, values[units], tuple(cut.sums[name].shape[2:])))

    drawn = {PIXELS: [0]} | {column.layer.name: column.units for column in columns}
    edges = [edge for edge in edges if edge.source.unit in drawn[edge.source.layer]]
    return Diagram(reading.subject, reading.image, reading, columns, len(model.hidden), edges, chosen)


def _drawn_layers(model: Network, chosen: Place | None) -> list[str]:
    """A chosen node's layer takes the place of the nearest that would be drawn."""
    names, main = [layer.name for layer in model.hidden], main_layers(model)
    if chosen is None or chosen.layer not in names:
        return main
    nearest = min(main, key=lambda name: abs(names.index(name) - names.index(chosen.layer)))
    return [chosen.layer if name == nearest else name for name in main]


def _ranked(layer: str, edges: list[Edge], chosen: Place | None, ends: list[Place]) -> list[Place]:
    """A layer's nodes that matter, in order: the chosen one, its inputs, the `ends`, and those that contribute most.

    Each unit comes once, and a map at the cell where its largest edge starts.
    """
    leaving = sorted((edge for edge in edges if edge.source.layer == layer), key=lambda edge: -abs(edge.amount))
    totals = defaultdict[int, float](float)
    for edge in leaving:
        totals[edge.source.unit] += abs(edge.amount)
    inputs = [edge.source for edge in leaving if edge.target == chosen]
    others = sorted((edge.source for edge in leaving), key=lambda place: -totals[place.unit])
    first: dict[int, Place] = {}
    for place in (chosen, *inputs, *ends, *others):
        if place and place.layer == layer:
            first.setdefault(place.unit, place)
    return list(first.values())


@recorded
def unlit(run: Run) -> Diagram:
    """The network alone, waiting for an image."""
    found = diagram(run, explain(run, np.zeros(run.model.shape, np.float32)))
    columns = [replace(column, values=np.zeros_like(column.values)) for column in found.columns]
    return replace(found, reading=None, columns=columns, edges=[])

"""The dashboard's figures, for a notebook or a file. Each takes a run, or a view of one such as `run.at(0)`."""

from digitviz.plot.answers import attribution, four_pixels, network, node
from digitviz.plot.attacks import attack, robustness, transfer
from digitviz.plot.embeddings import embedding, neighbours, tsne
from digitviz.plot.layers import selectivity, unit, units
from digitviz.plot.learning import curves
from digitviz.plot.scores import comparison, confusion, images, shift_map

__all__ = [
    "attack",
    "attribution",
    "comparison",
    "confusion",
    "curves",
    "embedding",
    "four_pixels",
    "images",
    "neighbours",
    "network",
    "node",
    "robustness",
    "selectivity",
    "shift_map",
    "transfer",
    "tsne",
    "unit",
    "units",
]

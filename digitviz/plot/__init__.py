"""The dashboard's figures, for a notebook or a file. Each takes a run, or a view of one such as `run.at(0)`."""

from digitviz.plot.answers import attribution, four_pixels, network, node
from digitviz.plot.attacks import attack, robustness, transfer
from digitviz.plot.calibration import abstention, confident_mistakes, reliability
from digitviz.plot.embeddings import embedding, neighbours, tsne
from digitviz.plot.layers import selectivity, unit, units
from digitviz.plot.learning import curves, gradients, question, runs, step
from digitviz.plot.scores import comparison, confusion, images, shift_map

__all__ = [
    "abstention",
    "attack",
    "attribution",
    "comparison",
    "confident_mistakes",
    "confusion",
    "curves",
    "embedding",
    "four_pixels",
    "gradients",
    "images",
    "neighbours",
    "network",
    "node",
    "question",
    "reliability",
    "robustness",
    "runs",
    "selectivity",
    "shift_map",
    "step",
    "transfer",
    "tsne",
    "unit",
    "units",
]

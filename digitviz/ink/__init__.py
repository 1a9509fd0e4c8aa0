"""Strokes or a picture to a network's input, prepared as the data set's own images were."""

from digitviz.ink.files import MOST_PIXELS, open_picture
from digitviz.ink.steps import STEPS, Drawing, Prepared, prepare, steps_for
from digitviz.ink.strokes import CANVAS, CANVAS_PEN, MOST_POINTS, Strokes, checked

__all__ = [
    "CANVAS",
    "CANVAS_PEN",
    "MOST_PIXELS",
    "MOST_POINTS",
    "STEPS",
    "Drawing",
    "Prepared",
    "Strokes",
    "checked",
    "open_picture",
    "prepare",
    "steps_for",
]

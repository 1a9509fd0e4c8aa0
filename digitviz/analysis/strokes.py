"""Strokes from a room's canvas as a network's input, be they in the room or in its download."""

import json

import numpy as np

from digitviz import ink
from digitviz.analysis.drawing import as_input
from digitviz.cache import measured
from digitviz.datasets import Dataset
from digitviz.run import Run


@measured
def image_of(data: Dataset, strokes: str, centred: bool) -> np.ndarray:
    """Strokes, as JSON, prepared as the data set's images were."""
    prepared = ink.prepare(json.loads(strokes), data, frozenset() if centred else frozenset({"centre"}), ink.CANVAS)
    return prepared.image if prepared else np.zeros(data.shape, np.float32)


def input_of(run: Run, strokes: str, centred: bool) -> np.ndarray:
    """Each is arranged alone, so that its reading does not depend on which others came with it."""
    return as_input(image_of(run.data, strokes, centred), run.recipe)

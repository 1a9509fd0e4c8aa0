"""The steps that make a drawing look like a data set's images."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from PIL import Image

from digitviz.datasets import Dataset
from digitviz.ink import strokes
from digitviz.ink.sketch import Placing, Sketch, copy_ink, redraw

Drawing = strokes.Strokes | Image.Image

STEPS = {
    "fit": "Scale it to fill the data set's box.",
    "pen": "Redraw it with the data set's pen.",
    "centre": "Move its centre of mass to the middle.",
}


@dataclass(frozen=True, eq=False)
class Prepared:
    image: np.ndarray
    sketch: Sketch
    data: Dataset
    steps: tuple[str, ...]

    @cached_property
    def stages(self) -> dict[str, np.ndarray]:
        names = ["drawn", *STEPS]
        return {n: _apply(self.sketch, self.data, set(names[: i + 1]) & set(self.steps)) for i, n in enumerate(names)}


def prepare(
    drawing: Drawing, data: Dataset, skip: frozenset[str] = frozenset(), canvas: float | None = None
) -> Prepared | None:
    if isinstance(drawing, Image.Image):
        from digitviz.ink import pictures

        sketch = pictures.sketch_of(drawing)
    else:
        sketch = strokes.sketch_of(drawing, canvas)
    steps = tuple(step for step in STEPS if step not in skip)
    return sketch and Prepared(_apply(sketch, data, set(steps)), sketch, data, steps)


def _apply(sketch: Sketch, data: Dataset, steps: set[str]) -> np.ndarray:
    size = np.array(data.shape[::-1], float)
    placing = Placing(np.diag(size), np.zeros(2))
    if "fit" in steps:
        line = placing(sketch.line)
        placing = placing.bent(np.eye(2) * 0.64 * size.min() / max(np.ptp(line, axis=0).max(), 0.1), line.mean(0))
    if "centre" in steps:
        placing = placing.moved(size / 2 - placing(sketch.line).mean(0))
    if "pen" in steps:
        return redraw(placing(sketch.line), data.shape, size.min() / 11)
    return copy_ink(sketch, placing, data.shape)

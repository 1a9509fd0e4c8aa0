"""The steps that make a drawing look like one of a data set's images."""

import math
from collections.abc import Set
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from PIL import Image

from digitviz.datasets import Dataset
from digitviz.errors import UserError
from digitviz.ink import strokes
from digitviz.ink.sketch import Affine, Sketch, copy_ink, redraw
from digitviz.ink.style import Style, style_of

Drawing = strokes.Strokes | Image.Image

STEPS = {
    "straighten": "Take out its slant, if the data set did.",
    "fit": "Scale it to the data set's box.",
    "pen": "Redraw it with the data set's pen.",
    "centre": "Move it to the middle, as the data set did.",
}

FILL = 0.95  # of a box that keeps proportions: the outermost pixels of MNIST's digits are only partly inked
MOST_SLANT = 0.6  # pixels across for each pixel down, about 30 degrees
MOST_STRETCH = 1.5  # so that a narrow 1 stays narrow


@dataclass(frozen=True, eq=False)
class Prepared:
    image: np.ndarray  # float32 of the data set's shape, from 0 to 1
    _sketch: Sketch = field(repr=False)
    _style: Style = field(repr=False)
    _steps: Set[str]

    @cached_property
    def stages(self) -> dict[str, np.ndarray]:
        """The image as "drawn" and after each step. A step that was skipped repeats the one before."""
        names = ["drawn", *STEPS]
        so_far = {name: self._steps & set(names[: place + 1]) for place, name in enumerate(names)}
        return {name: _apply(self._sketch, self._style, steps) for name, steps in so_far.items()}


def steps_for(data: Dataset) -> dict[str, str]:
    """The STEPS that do something for this data set."""
    style = style_of(data)
    needed = {"straighten": style.upright, "pen": style.pen > 0}
    return {step: sentence for step, sentence in STEPS.items() if needed.get(step, True)}


def prepare(
    drawing: Drawing, data: Dataset, skip: frozenset[str] = frozenset(), canvas: float | None = None
) -> Prepared | None:
    """A drawing as one of the data set's images, or None if it is blank or a single dot.

    `skip` holds keys of STEPS. `canvas` is the side of the square that strokes were drawn on.
    """
    if unknown := set(skip) - set(STEPS):
        raise UserError(f"The steps are {', '.join(STEPS)}, not {min(unknown)!r}.")
    if canvas is not None and not 0 < canvas < math.inf:
        raise UserError(f"canvas must be a positive number, not {canvas!r}.")
    style = style_of(data)
    if isinstance(drawing, Image.Image):
        from digitviz.ink import pictures  # SciPy takes a while to load, and strokes do not need it

        sketch = pictures.sketch_of(drawing, solid=not style.pen)
    else:
        sketch = strokes.sketch_of(drawing, canvas)
    steps = set(steps_for(data)) - set(skip)
    return Prepared(_apply(sketch, style, steps), sketch, style, steps) if sketch else None


def _apply(sketch: Sketch, style: Style, steps: Set[str]) -> np.ndarray:
    """The steps only decide where the ink goes. It is put on pixels once, so that nothing is blurred twice."""
    frame = np.array(style.shape[::-1], float)
    transform = Affine(np.eye(2) * frame.min(), (frame - frame.min()) / 2)  # the plain resize
    if "straighten" in steps:
        transform = transform.followed_by(_straighten(sketch.line), _middle(transform(sketch.line)))
    if "fit" in steps:
        line = transform(sketch.line)
        transform = transform.followed_by(_fit(line, style), _middle(line))
        transform = transform.translated(_within_frame(np.zeros(2), transform(sketch.line), style))
    if "centre" in steps:
        transform = transform.translated(_centre(transform(sketch.line), style))
    if "pen" in steps:
        return redraw(transform(sketch.line), style.shape, style.pen)
    return copy_ink(sketch, transform, style.shape)


def _middle(line: np.ndarray) -> np.ndarray:
    return (line.min(0) + line.max(0)) / 2


def _straighten(line: np.ndarray) -> np.ndarray:
    """The shear after which x no longer follows y."""
    x, y = (line - line.mean(0)).T
    slant = np.clip(x @ y / (y @ y), -MOST_SLANT, MOST_SLANT) if y.any() else 0
    return np.array([[1, -slant], [0, 1]])


def _fit(line: np.ndarray, style: Style) -> np.ndarray:
    """The scaling that fills the box. It leaves room for the pen, which reaches half its width beyond the line."""
    size = np.ptp(line, axis=0)
    width, height = size = size.clip(size.max() / 5)  # a dash is not stretched into a blob either
    room = np.maximum(np.minimum(style.box, style.shape[::-1]) - style.pen, 1)
    if style.width:
        down = room[1] / height
        return np.diag([min(max(style.width - style.pen, 1) / width, MOST_STRETCH * down), down])
    return np.eye(2) * (FILL if style.pen else 1) * (room / size).min()


def _centre(line: np.ndarray, style: Style) -> np.ndarray:
    """The move that brings the drawing's centre to the data set's."""
    return _within_frame(style.centre - (line.mean(0) if style.by_mass else _middle(line)), line, style)


def _within_frame(move: np.ndarray, line: np.ndarray, style: Style) -> np.ndarray:
    """The nearest move to this one that leaves all the ink in the frame."""
    margin = style.pen / 2
    least, most = margin - line.min(0), np.array(style.shape[::-1]) - margin - line.max(0)
    return np.clip(move, np.minimum(least, most), np.maximum(least, most))

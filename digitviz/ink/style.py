"""Style: how a data set's images were made, measured from the images themselves."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from digitviz.cache import measured
from digitviz.datasets import Dataset, to_floats
from digitviz.transforms import Shape

SAMPLE = 1000  # training images
FAINT = 0.1  # a pixel under this is blank
EXPOSED = 0.92  # the share of a stroke's outline that shows; the rest is hidden where strokes meet


@dataclass(frozen=True)
class Style:
    """Lengths are in the data set's pixels."""

    shape: Shape
    box: float  # the longer side of the ink: 20 for MNIST, 8 for the 8x8 digits
    width: float | None  # the box's width, if every image fills its height; None if they keep their proportions
    upright: bool  # whether the writers' slant was taken out
    pen: float  # its width; 0 for solid shapes, such as clothes
    by_mass: bool  # what was centred: the centre of mass, as in MNIST, or the box around the ink
    centre: tuple[float, float]  # (x, y) of that point


@measured
def style_of(data: Dataset) -> Style:
    pixels = data.pixels("train")
    images = to_floats(pixels[np.random.default_rng(0).permutation(len(pixels))[:SAMPLE]], data.peak)
    images = images[images.max((1, 2)) > FAINT]
    if not len(images):  # nothing to follow, so fill the frame
        images = np.ones((1, *data.shape), np.float32)
    rows, columns = images.max(2), images.max(1)
    heights, widths = (rows > FAINT).sum(1), (columns > FAINT).sum(1)
    box = float(np.median(np.maximum(heights, widths)))
    masses, slants = _moments(images)
    middles = np.column_stack([_middles(columns > FAINT), _middles(rows > FAINT)])
    by_mass = bool(middles.std(0).max() > masses.std(0).max() / 2)  # unless the boxes are clearly the steadier
    return Style(
        shape=data.shape,
        box=box,
        width=float(np.quantile(columns.sum(1), 0.9)) if np.mean(heights >= box) > 0.97 else None,
        upright=bool(slants.std() < 0.2),  # as people write them, digits vary by about 0.3
        pen=0 if _are_solid(images) else _pen(images),
        by_mass=by_mass,
        centre=tuple((masses if by_mass else middles).mean(0).tolist()),
    )


def _moments(images: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each image's centre of mass (x, y), and its slant in pixels across for each pixel down."""
    y, x = np.indices(images.shape[1:]) + 0.5
    shares = images / images.sum((1, 2), keepdims=True)
    mean_x, mean_y, yy, xy = (np.tensordot(shares, values) for values in (x, y, y * y, x * y))
    return np.column_stack([mean_x, mean_y]), (xy - mean_x * mean_y) / (yy - mean_y**2).clip(0.1)


def _middles(inked: np.ndarray) -> np.ndarray:
    """Halfway between the first and the last inked place in each row."""
    return (inked.argmax(1) + inked.shape[1] - inked[:, ::-1].argmax(1)) / 2


def _are_solid(images: np.ndarray) -> bool:
    """Whether most ink has ink all around it."""
    inked = np.pad(images > FAINT, ((0, 0), (1, 1), (1, 1)))
    return bool(sliding_window_view(inked, (3, 3), axis=(1, 2)).all((3, 4)).sum() > inked.sum() / 2)


def _pen(images: np.ndarray) -> float:
    """A stroke's area is its width times its length, and its outline is twice its length."""
    steps = sum(np.abs(np.diff(images, axis=axis, prepend=0, append=0)).sum((1, 2)) for axis in (1, 2))
    outline = steps * math.pi / 4  # steps along rows and columns overstate a curve
    return float(np.median(2 * images.sum((1, 2)) / (outline / EXPOSED)))

"""Sketch: what strokes and pictures have in common, and the two ways to put one on a grid of pixels."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from PIL import Image

from digitviz.transforms import Shape


@dataclass(frozen=True)
class Sketch:
    """A drawing on a square page that runs from 0 to 1 each way."""

    line: np.ndarray  # (n, 2): evenly spread (x, y) along the middle of the strokes
    ink: Callable[[], Image.Image]  # the ink as it was drawn, light on dark; made only if it is needed
    corner: np.ndarray  # where the top left of that image lies on the page
    pixel: float  # the side of one of its pixels, on the page


@dataclass(frozen=True)
class Placing:
    """Where the page lands in the network's image: a point goes to `matrix @ point + offset`."""

    matrix: np.ndarray
    offset: np.ndarray

    def __call__(self, points: np.ndarray) -> np.ndarray:
        return points @ self.matrix.T + self.offset

    def moved(self, by: np.ndarray) -> "Placing":
        return Placing(self.matrix, self.offset + by)

    def bent(self, matrix: np.ndarray, about: np.ndarray) -> "Placing":
        """This placing, then a stretch or shear that leaves one point where it is."""
        return Placing(matrix @ self.matrix, matrix @ (self.offset - about) + about)


def copy_ink(sketch: Sketch, placing: Placing, shape: Shape) -> np.ndarray:
    """The ink as it was drawn. Each pixel is the mean of the ink that lands in it."""
    height, width = shape
    fine = math.ceil(448 / max(shape))
    back = np.linalg.inv(placing.matrix) / sketch.pixel
    start = -back @ placing.offset - sketch.corner / sketch.pixel
    coefficients = np.column_stack([back / fine, start]).ravel().tolist()
    size = (width * fine, height * fine)
    large = sketch.ink().transform(size, Image.Transform.AFFINE, coefficients, Image.Resampling.BILINEAR)
    return np.asarray(large.reduce(fine), np.float32) / 255


def distances(line: np.ndarray, shape: Shape, fine: int) -> np.ndarray:
    """How far the line is from each of `fine` by `fine` spots in every pixel."""
    height, width = shape
    spots = np.unique(np.round(line * 4 * fine) @ [1, 1j]) / (4 * fine)  # near twins only cost time
    nearest = np.full((height * fine, width * fine), np.inf, np.float32)
    across, down = ((np.arange(side * fine) + 0.5) / fine for side in (width, height))
    for start in range(0, len(spots), 256):
        some = spots[start : start + 256, None]
        dx, dy = np.square(across - some.real, dtype=np.float32), np.square(down - some.imag, dtype=np.float32)
        np.minimum(nearest, (dx[:, None, :] + dy[:, :, None]).min(0), out=nearest)
    return np.sqrt(nearest)


def redraw(line: np.ndarray, shape: Shape, pen: float) -> np.ndarray:
    """The line drawn with a round pen of this width. Each pixel is the share of it that the pen covers."""
    height, width = shape
    fine = math.ceil(28 / max(shape))
    covered = np.clip((pen / 2 - distances(line, shape, fine)) * fine + 0.5, 0, 1)
    return covered.reshape(height, fine, width, fine).mean((1, 3), dtype=np.float32)

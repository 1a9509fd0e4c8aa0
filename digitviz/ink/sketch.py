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
class Affine:
    """Where the page lands in the network's image: a point goes to `matrix @ point + offset`."""

    matrix: np.ndarray
    offset: np.ndarray

    def __call__(self, points: np.ndarray) -> np.ndarray:
        return points @ self.matrix.T + self.offset

    def translated(self, by: np.ndarray) -> "Affine":
        return Affine(self.matrix, self.offset + by)

    def followed_by(self, matrix: np.ndarray, about: np.ndarray) -> "Affine":
        """This transform, then a stretch or shear that leaves one point where it is."""
        return Affine(matrix @ self.matrix, matrix @ (self.offset - about) + about)


def copy_ink(sketch: Sketch, transform: Affine, shape: Shape) -> np.ndarray:
    """The ink as it was drawn. Each pixel is the mean of the ink that lands in it."""
    height, width = shape
    samples = math.ceil(448 / max(shape))
    back = np.linalg.inv(transform.matrix) / sketch.pixel
    start = -back @ transform.offset - sketch.corner / sketch.pixel
    coefficients = np.column_stack([back / samples, start]).ravel().tolist()
    size = (width * samples, height * samples)
    large = sketch.ink().transform(size, Image.Transform.AFFINE, coefficients, Image.Resampling.BILINEAR)
    return np.asarray(large.reduce(samples), np.float32) / 255


def distances(line: np.ndarray, shape: Shape, samples: int) -> np.ndarray:
    """How far the line is from each of `samples` by `samples` points in every pixel."""
    height, width = shape
    points = np.unique(np.round(line * 4 * samples), axis=0) / (4 * samples)  # near duplicates only cost time
    nearest = np.full((height * samples, width * samples), np.inf, np.float32)
    across, down = ((np.arange(side * samples) + 0.5) / samples for side in (width, height))
    for start in range(0, len(points), 256):
        x, y = np.hsplit(points[start : start + 256], 2)
        dx, dy = np.square(across - x, dtype=np.float32), np.square(down - y, dtype=np.float32)
        np.minimum(nearest, (dx[:, None, :] + dy[:, :, None]).min(0), out=nearest)
    return np.sqrt(nearest)


def redraw(line: np.ndarray, shape: Shape, pen: float) -> np.ndarray:
    """The line drawn with a round pen of this width. Each pixel is the share of it that the pen covers."""
    height, width = shape
    samples = math.ceil(28 / max(shape))
    covered = np.clip((pen / 2 - distances(line, shape, samples)) * samples + 0.5, 0, 1)
    return covered.reshape(height, samples, width, samples).mean((1, 3), dtype=np.float32)

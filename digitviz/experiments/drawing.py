"""A visitor's own image: painted on a pad, nudged, and handed to a network."""

from itertools import pairwise

import numpy as np

from digitviz import transforms
from digitviz.recipe import Recipe

PAD_SIDE = 16  # the most pixels across that a finger can paint one by one
_SHADES = "0123456789abcdefg"  # one letter for each pixel of a pad, from blank to ink


def as_input(image: np.ndarray, recipe: Recipe, dx: int = 0, dy: int = 0) -> np.ndarray:
    """An image as a recipe's network gets it. The nudge happens on the page, so before any shuffle."""
    return transforms.scramble(transforms.shift(transforms.place(image[None], recipe), dx, dy), recipe)[0]


def spell_pad(image: np.ndarray) -> str:
    return "".join(_SHADES[level] for level in (image.ravel() * (len(_SHADES) - 1)).round().astype(int))


def parse_pad(text: str, shape: transforms.Shape) -> np.ndarray:
    return np.array([_SHADES.index(letter) for letter in text], np.float32).reshape(shape) / (len(_SHADES) - 1)


def painted(image: np.ndarray, trace: tuple[tuple[int, int], ...], shade: float) -> np.ndarray:
    """The image with every pixel under a trace set to a shade. The trace is in thousandths of the pad."""
    x, y = np.concatenate([np.linspace(start, end, 50) for start, end in pairwise([trace[0], *trace])]).T / 1001
    result = image.copy()
    result[(y * image.shape[0]).astype(int), (x * image.shape[1]).astype(int)] = shade
    return result

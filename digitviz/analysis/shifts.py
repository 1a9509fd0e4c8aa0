"""The test images, moved sideways."""

import math
from dataclasses import replace

import numpy as np

from digitviz import transforms
from digitviz.analysis.reading import Reading, explain
from digitviz.cache import measured, recorded
from digitviz.examples import Examples, test_examples
from digitviz.recipe import Recipe
from digitviz.run import Run

REACH = 4
OFFSETS = range(-REACH, REACH + 1)

type Which = slice | np.ndarray | list[int]


def natural_test(run: Run) -> Examples:
    """A digit moves on the page, before any shuffle."""
    return test_examples(run.data, run.recipe.unshuffled)


def shuffled_as_test(run: Run, images: np.ndarray, which: Which) -> np.ndarray:
    """Changed copies of `natural_test(run)[which]`, each shuffled as its original is in `run.test`."""
    if run.recipe.shuffle != "each":
        return transforms.apply_shuffle(images, run.recipe, "test")
    orders = _own_orders(run.recipe.shuffle_seed, len(run.test), run.model.shape)[which]
    return np.take_along_axis(images.reshape(orders.shape), orders, axis=1).reshape(images.shape)


@measured
def _own_orders(seed: int, count: int, shape: transforms.Shape) -> np.ndarray:
    """(test images, pixels). An image's own shuffle depends on its place among them all."""
    pixels = math.prod(shape)
    places = np.tile(np.arange(pixels, dtype=np.min_scalar_type(pixels)), (count, 1))
    return transforms.apply_shuffle(places, Recipe(shuffle="each", shuffle_seed=seed), "test")


def shifted_test(run: Run, dx: int, which: Which = slice(None)) -> Examples:
    """Some test images, `dx` pixels to the right, as the network gets them."""
    these = natural_test(run)[which]
    return replace(these, pixels=shuffled_as_test(run, transforms.shift(these.pixels, dx, 0), which))


@recorded
def explain_shifted(run: Run, index: int, dx: int) -> Reading:
    one = shifted_test(run, dx, [index])
    return explain(run, one.images[0], int(one.labels[0]))

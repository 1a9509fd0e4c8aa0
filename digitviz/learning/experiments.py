"""Train a recipe from several seeds on the 8×8 digits, and compare two such trainings."""

import math
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from digitviz import transforms
from digitviz.analysis.statistics import Difference, t_for
from digitviz.cache import Record
from digitviz.datasets import built_in
from digitviz.examples import examples
from digitviz.recipe import Recipe
from digitviz.training.stack import epochs

SEEDS = 5
POINTS = 25  # on a curve, after its start


class Arm(Record):
    """One recipe's networks. A curve has a row for each of `epochs`, and a column for each seed."""

    recipe: Recipe
    images: int  # that it trains on
    epochs: list[int]
    train_loss: np.ndarray
    train_accuracy: np.ndarray
    validation_loss: np.ndarray
    validation_accuracy: np.ndarray
    right: np.ndarray  # (seeds, validation images), at the end
    right_moved: np.ndarray  # the same, with every image one pixel to the left
    weights: np.ndarray  # the first seed's first layer at the end, as pictures


def train_arm(recipe: Recipe, tell: Callable[[float], None]) -> Arm:
    data = built_in(recipe.data)
    train, validation = examples(data, recipe, "train"), examples(data, recipe, "validation")
    numbers = np.unique(np.linspace(0, recipe.epochs, POINTS + 1).round().astype(int)).tolist()
    rows = []
    for epoch, stack in enumerate(epochs(recipe, data, range(recipe.seed, recipe.seed + SEEDS), tell)):
        if epoch in numbers:
            (train_loss, train_right), (loss, right) = stack.evaluate(train), stack.evaluate(validation)
            rows.append((train_loss, train_right.mean(1), loss, right.mean(1)))
    _, right_moved = stack.evaluate(replace(validation, pixels=transforms.shift(validation.pixels, -1, 0)))
    weights = stack.weights[0][0].detach().reshape(-1, *data.shape).numpy().copy()
    train_losses, train_accuracies, losses, accuracies = np.array(rows).swapaxes(0, 1)
    return Arm(
        recipe, len(train), numbers, train_losses, train_accuracies, losses, accuracies, right, right_moved, weights
    )


def gap(first: np.ndarray, second: np.ndarray) -> Difference:
    """Between two (seeds, images) tables of right answers. Its error covers the luck of the seeds and of the images."""
    by_seed, by_image = (Difference.of_scores(first.mean(axis), second.mean(axis)) for axis in (1, 0))
    error = math.hypot(by_seed.error, by_image.error)
    return replace(by_image, error=error, clear=abs(by_image.mean) > t_for(len(first)) * error)


def in_words(found: Difference) -> str:
    """Such as "a gain of 9.0 points (standard error 1.4)"."""
    size = f"{100 * abs(found.mean):.1f} points (standard error {100 * found.error:.1f})"
    if not found.clear:
        return f"a gap of {size}, which is within the noise"
    return f"a {'gain' if found.mean > 0 else 'loss'} of {size}"

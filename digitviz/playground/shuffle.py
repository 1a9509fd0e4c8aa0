"""What a shuffle of the pixels costs a network, and why it costs a dense one nothing."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import islice
from threading import Lock

import numpy as np
import torch

from digitviz import transforms
from digitviz.analysis.mistakes import compare
from digitviz.analysis.responses import read_as, score
from digitviz.analysis.statistics import Score
from digitviz.cache import measured
from digitviz.datasets import Dataset
from digitviz.networks import Network
from digitviz.recipe import Recipe
from digitviz.run import Run, examples, split_sizes
from digitviz.training.batches import steps_per_epoch
from digitviz.training.descent import descend
from digitviz.training.trainer import untrained

KINDS = {"pixels": "All pixels", "share": "A share", "rows": "Rows", "blocks": "Blocks", "each": "New for each image"}
GUESSES = {"chance": "No better than chance", "worse": "Clearly worse", "same": "About the same"}
SAME = 0.015  # a gap of less than this share of the images counts as "about the same"
MOST_STEPS = 1020  # of the matched-start check
ROUNDING = 1e-9  # a smaller gap in that check is only the rounding of sums taken in another order

_one_copy = Lock()  # of the test images in memory, however many visitors are trying shuffles


def with_shuffle(recipe: Recipe, kind: str, seed: int = 0, share: float = Recipe.shuffle_share) -> Recipe:
    """The recipe with this shuffle in place of its own. Settings that the kind ignores stay at their defaults."""
    share = share if kind == "share" else Recipe.shuffle_share
    return replace(recipe, shuffle=kind, shuffle_seed=0 if kind == "none" else seed, shuffle_share=share)


@measured
def score_on(run: Run, arrangement: Recipe) -> Score:
    """A network's score on the test images as another recipe arranges them."""
    with _one_copy:
        return Score.of(read_as(examples(run.data, arrangement, "test"), run.model) == run.data.labels["test"])


@measured
def outcome(original: Run, retrained: Run) -> str:
    """Which of the GUESSES came true, or "better"."""
    gap = compare(original, retrained).difference
    if abs(gap.mean) < SAME or not gap.clear:
        return "same"
    if gap.mean < 0:
        return "better"
    commonest = np.bincount(original.test.labels).max() / len(original.test)
    return "chance" if score(retrained).interval[0] <= commonest else "worse"


def matched(model: Network, order: np.ndarray) -> Network:
    """The network that does to shuffled images just what this one does to natural ones: W becomes W[:, order]."""
    weights, first = model.snapshot(), model.first.weights
    weights[first] = weights[first][:, torch.from_numpy(order)].contiguous()
    return model.with_weights(weights)


@dataclass(frozen=True)
class Products:
    """One unit's weight × pixel products for one image. Each pair is (natural order, shuffled order)."""

    pixels: np.ndarray
    weights: np.ndarray
    products: np.ndarray
    sums: np.ndarray


def products(run: Run, shuffled: Recipe, unit: int, index: int) -> Products:
    order = transforms.order_of(shuffled, run.model.shape)

    def both_orders(image: np.ndarray) -> np.ndarray:
        return np.concatenate([image, transforms.shuffle(image, order)])

    pixels = both_orders(run.test[[index]].images)
    weights = both_orders(run.model.weight(run.model.first.name)[unit].numpy().reshape(1, *run.model.shape))
    return Products(pixels, weights, pixels * weights, (pixels * weights).sum((1, 2), dtype=float))


@dataclass(frozen=True)
class MatchedStart:
    losses: np.ndarray  # (steps, 2): each batch's loss on natural and on shuffled images
    gaps: np.ndarray  # between the two
    weight_gap: float  # the largest in the first layer at the end, once it is unshuffled

    @property
    def agreeing(self) -> int:
        """The steps before the two losses first differ by more than rounding."""
        return int(np.argmax(np.append(self.gaps, np.inf) > ROUNDING))


def checked_steps(recipe: Recipe, data: Dataset) -> int:
    return min(recipe.epochs * steps_per_epoch(recipe, split_sizes(data, recipe)["train"]), MOST_STEPS)


def matched_start(shuffled: Recipe, data: Dataset, tell: Callable[[float], None] = lambda done: None) -> MatchedStart:
    """Train side by side from W on natural images and from W[:, order] on shuffled ones, with the same batches.

    It is done in double precision. In single precision, training can magnify the rounding until the runs part ways.
    """
    natural = shuffled.unshuffled
    first = untrained(natural, data, natural.seed).double()
    order = transforms.order_of(shuffled, first.shape)
    second = matched(first, order)
    pairs = ((first, natural), (second, shuffled))
    runs = [descend(model, recipe, examples(data, recipe, "train"), [recipe.seed]) for model, recipe in pairs]
    steps, losses = checked_steps(natural, data), []
    for pair in islice(zip(*runs, strict=True), steps):
        losses.append(pair)
        tell(len(losses) / steps)
    gap = matched(first, order).weight(first.first.name) - second.weight(first.first.name)
    return MatchedStart(np.array(losses), np.abs(np.diff(losses)).ravel(), gap.abs().max().item())

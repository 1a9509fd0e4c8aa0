"""What a shuffle of the pixels costs a network, and why it costs a dense one nothing."""

from collections.abc import Callable
from dataclasses import replace
from itertools import islice
from threading import Lock

import numpy as np
import torch

from digitviz import transforms
from digitviz.analysis.mistakes import compare
from digitviz.analysis.responses import read_as, score
from digitviz.analysis.statistics import Score
from digitviz.analysis.strips import ImageStrip, UnitStrip, image_strip, unit_strip
from digitviz.analysis.units import can_unshuffle
from digitviz.cache import Record, measured, recorded
from digitviz.datasets import Dataset
from digitviz.examples import examples, split_sizes
from digitviz.networks import Network
from digitviz.recipe import Recipe
from digitviz.relatives import recipe_title, stand_in, title
from digitviz.run import Run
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


def outcome(original: Run, retrained: Run) -> str:
    """Which of the GUESSES came true, or "better"."""
    gap = compare(original, retrained).difference
    if abs(gap.mean) < SAME or not gap.clear:
        return "same"
    if gap.mean < 0:
        return "better"
    commonest = np.bincount(original.test.labels).max() / len(original.test)
    return "chance" if score(retrained).interval[0] <= commonest else "worse"


class Original(Record):
    """A network that learned from natural images, and meets shuffled ones."""

    title: str
    stand_in: str  # what is retrained in its place, if it came from elsewhere
    fixed: bool  # whether all images get the same shuffle
    natural_images: ImageStrip
    shuffled_images: ImageStrip
    natural: Score
    shuffled: Score


@recorded
def original_on(run: Run, shuffled: Recipe, retrained: Run | None) -> Original:
    images = image_strip(run, run.recipe), image_strip(retrained or run, shuffled)
    return Original(title(run), stand_in(run), shuffled.shuffle != "each", *images, score(run), score_on(run, shuffled))


class Retrained(Record):
    natural: Score
    shuffled: Score
    outcome: str
    reason: str
    verdict: str  # on its gap from the original
    weights: UnitStrip
    unshuffled: UnitStrip | None  # if one order would put the weights right


@recorded
def retrained_against(original: Run, retrained: Run) -> Retrained:
    return Retrained(
        natural=score_on(retrained, original.recipe),
        shuffled=score(retrained),
        outcome=outcome(original, retrained),
        reason=_reason(original, retrained),
        verdict=compare(original, retrained).difference.verdict("the original", "the retrained one"),
        weights=unit_strip(retrained),
        unshuffled=unit_strip(retrained, unshuffled=True) if can_unshuffle(retrained) else None,
    )


def _reason(original: Run, retrained: Run) -> str:
    if retrained.recipe.shuffle == "each":
        return "With a new shuffle for each image, no place means anything: only the amounts of ink are left."
    if stand_in(original):
        return f"It is {stand_in(original)}, so the gap is not the shuffle's doing alone."
    if not retrained.model.hidden:
        return "A linear network has one best set of weights, and a shuffle only puts them in another order."
    if retrained.model.sees_every_pixel:
        return "A dense layer never uses which pixels are neighbours, so any gap is the luck of the start."
    if outcome(original, retrained) in ("worse", "chance"):
        return "A convolution looks at neighbouring pixels, and a shuffle parts them."
    return "A convolution looks at neighbouring pixels, yet here it can do without the ones that this shuffle parts."


def matched(model: Network, order: np.ndarray) -> Network:
    """The network that does to shuffled images just what this one does to natural ones: W becomes W[:, order]."""
    weights, first = model.snapshot(), model.first.weights
    weights[first] = weights[first][:, torch.from_numpy(order)].contiguous()
    return model.with_weights(weights)


class Products(Record):
    """One unit's weight × pixel products for one image. Each pair is (natural order, shuffled order)."""

    network: str  # its title
    unit: int
    index: int
    pixels: np.ndarray
    weights: np.ndarray
    products: np.ndarray
    sums: np.ndarray


@recorded
def products(run: Run, shuffled: Recipe, unit: int, index: int) -> Products:
    order = transforms.order_of(shuffled, run.model.shape)

    def both_orders(image: np.ndarray) -> np.ndarray:
        return np.concatenate([image, transforms.shuffle(image, order)])

    pixels = both_orders(run.test[[index]].images)
    weights = both_orders(run.model.weight(run.model.first.name)[unit].numpy().reshape(1, *run.model.shape))
    terms = pixels * weights
    return Products(title(run), unit, index, pixels, weights, terms, terms.sum((1, 2), dtype=float))


class MatchedStart(Record):
    recipe: str  # its title
    losses: np.ndarray  # (steps, 2): each batch's loss on natural and on shuffled images
    gaps: np.ndarray  # between the two
    weight_gap: float  # the largest in the first layer at the end, once it is unshuffled

    @property
    def agreeing(self) -> int:
        """The steps before the two losses first differ by more than rounding."""
        return int(np.argmax(np.append(self.gaps, np.inf) > ROUNDING))

    @property
    def agrees(self) -> bool:
        return self.agreeing == len(self.gaps)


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
    steps = min(natural.epochs * steps_per_epoch(natural, split_sizes(data, natural)["train"]), MOST_STEPS)
    losses = []
    for pair in islice(zip(*runs, strict=True), steps):
        losses.append(pair)
        tell(len(losses) / steps)
    gap = matched(first, order).weight(first.first.name) - second.weight(first.first.name)
    return MatchedStart(
        recipe_title(natural), np.array(losses), np.abs(np.diff(losses)).ravel(), gap.abs().max().item()
    )

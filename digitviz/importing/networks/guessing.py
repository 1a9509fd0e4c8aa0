"""What a network's file leaves out is guessed: the usual choices are tried on training images."""

import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import partial
from itertools import islice, permutations, product
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import cross_entropy

from digitviz.datasets import Dataset
from digitviz.errors import UserError
from digitviz.examples import Examples, scores_of
from digitviz.importing.networks import checks, layouts, limits
from digitviz.importing.networks.bare import USE_CLASS, Layers
from digitviz.importing.networks.layouts import MEAN_POOL, USUAL_ORDER, Layout
from digitviz.importing.networks.scaling import Scaling
from digitviz.networks import Network
from digitviz.networks.graph import Graph

ACTIVATIONS = [  # after convolutions and after dense layers, the commonest first
    *((name, name) for name in ("relu", "tanh", "sigmoid", "leaky-relu", "elu", "gelu", "silu", "identity")),
    ("leaky-relu 0.2", "leaky-relu 0.2"),
    *(("relu", "identity"), ("identity", "relu"), ("relu", "tanh"), ("tanh", "relu"), ("relu", "sigmoid")),
]
RIVALS = ("elu", "leaky-relu 0.2")  # seldom better than ReLU by chance, as GELU and SiLU often are
MOST_CHANGES = 3
MOST_CONVOLUTIONS = 6
MOST_SHAPES = 60  # orders of the layers, times their geometries
ROUNDS = ((24, 12), (100, 4), (400, 2), (checks.SAMPLE, 2))  # images, and how many choices go on
# How many times lower its loss must be for something unusual to be believed. Chance alone gives small gains.
MARGINS = {"activation": 1.2, "scaling": 1.25, "pooling": 1.1, "size of the images": 1.1, "order of the classes": 1}
CLOSE = 1.1  # a runner-up within this many times the winner's loss is not ruled out


class Guess(NamedTuple):
    network: Network
    assumed: str = ""
    doubt: str = ""  # why the user should look at it before it is stored
    of_layout: bool = False  # or else the network is an exact copy, and at most its scaling is guessed


@dataclass
class Contest[Choice]:
    """Ranks choices by the loss of their networks."""

    build: Callable[[Choice], Network]
    unusual: Callable[[Choice], list[str]]  # keys of MARGINS
    these: Examples
    scores: dict[Choice, Tensor] = field(default_factory=dict)  # for as many images as each has been tried on

    def loss(self, choice: Choice, count: int = checks.SAMPLE) -> float:
        scores = self.scores.get(choice, torch.empty(0))
        if more := self.these[len(scores) : count]:
            scores = self.scores[choice] = torch.cat([scores, scores_of(self.build(choice), more)])
        margin = math.prod(MARGINS[what] for what in self.unusual(choice))
        return _loss(scores[:count], torch.from_numpy(self.these.labels[:count])) * margin

    def ranking(self, choices: Iterable[Choice]) -> list[Choice]:
        """Successive halving: only the better choices go on to more images. Of equals, only the first does."""
        left = list(choices)
        for count, places in ROUNDS:
            if len(left) > 1:
                by_loss = {round(self.loss(choice, count), 5): choice for choice in reversed(left)}
                left = [by_loss[loss] for loss in sorted(by_loss)[:places]]
        return left


def _loss(scores: Tensor, labels: Tensor) -> float:
    """Cross-entropy, mostly at the best temperature: larger pixels make an unsure network surer, but no more right."""

    def at(temperature: float) -> float:
        return cross_entropy(scores / temperature, labels, label_smoothing=0.002).nan_to_num(math.inf).item()

    chance = math.log(scores.shape[1])  # among networks that know nothing, the least sure is no likelier
    return min(at(1), chance) ** 0.25 * min(at(2 ** (power / 2)) for power in range(-14, 16)) ** 0.75


def scaling(network: Graph, pixels: list[Scaling], these: Examples, word: str = "training") -> Guess:
    def build(choice: Scaling) -> Graph:
        return network.rescaled(choice.scale, choice.offset)

    best = Contest(build, lambda choice: [] if choice == pixels[0] else ["scaling"], these).ranking(pixels)[0]
    if best == pixels[0]:
        return Guess(build(best), str(best))
    doubt = (
        f"It seems to have been trained on {best}, which gives a lower loss on {len(these):,} {word} images. "
        f"With scaling {best.name} it reads {share_read(build(best), these):.1%} of them, "
        f"and with {pixels[0].name} {share_read(build(pixels[0]), these):.1%}."
    )
    return Guess(build(best), str(best), doubt)


def layout(
    orders: list[Layers], activation: str | None, pixels: list[Scaling], these: Examples, data: Dataset, trusted: bool
) -> Guess:
    """The commonest layouts are all tried, and then every single change to the best, for as long as one helps."""
    shapes, doubts = _shapes(orders, data, trusted)
    activations = [(activation, activation)] if activation else ACTIVATIONS

    def unusual(choice: Layout) -> list[str]:
        found = {
            "activation": choice.activations != activations[0],
            "scaling": choice.scaling != pixels[0],
            "pooling": MEAN_POOL in choice.geometry.pooling,
            "size of the images": choice.geometry.enlarged,
            "order of the classes": choice.outputs,
        }
        return [what for what in found if found[what]]

    def changes(to: Layout) -> Iterator[Layout]:
        yield to
        yield from (to._replace(layers=shape.layers, geometry=shape.geometry) for shape in shapes)
        yield from (to._replace(geometry=each) for each in layouts.with_one_other_pool(to.geometry))
        yield from (to._replace(activations=pair) for pair in activations)
        yield from (to._replace(scaling=each) for each in pixels)
        yield from (to._replace(order=order) for order in permutations(USUAL_ORDER))

    contest = Contest(partial(layouts.build, shape=data.shape), unusual, these)
    starts = product(activations[:3], pixels[:3], shapes)
    best = contest.ranking(shape._replace(activations=pair, scaling=each) for pair, each, shape in starts)[0]
    best = best._replace(outputs=checks.scrambled(checks.confusion(contest.build(best), these, len(data.classes))))
    for _ in range(MOST_CHANGES):
        if contest.loss(changed := contest.ranking(changes(best))[0]) >= contest.loss(best):
            break
        best = changed

    if unusual(best):
        doubts.append(f"Check the {' and the '.join(unusual(best))}.")
    others = contest.ranking(choice for choice in changes(best) if set(unusual(choice)) <= set(unusual(best)))[1:]
    if others and contest.loss(others[0]) < CLOSE * contest.loss(best):
        doubts.append(f"Another fits nearly as well: {layouts.describe(others[0])}.")
    for rival in (best._replace(activations=(name, name)) for name in RIVALS if not activation):
        if not unusual(best) and contest.loss(rival) / MARGINS["activation"] < 0.9999 * contest.loss(best):
            doubts.append(f"It fits a little better with {rival.activations[0]}, which may be chance.")
    return Guess(contest.build(best), layouts.describe(best), " ".join(doubts), of_layout=True)


def _shapes(orders: list[Layers], data: Dataset, trusted: bool) -> tuple[list[Layout], list[str]]:
    """The layouts to try, and a doubt if any is over a limit. If the commonest is, the rest would only mislead."""
    if sum(layer.is_conv for layer in orders[0]) > MOST_CONVOLUTIONS:
        raise UserError(f"The layout of more than {MOST_CONVOLUTIONS} convolutions cannot be guessed. {USE_CLASS}")
    fitting = (Layout(layers, geometry) for layers in orders for geometry in layouts.geometries(layers, data.shape))
    shapes: list[Layout] = []
    doubts = []
    for shape in islice(fitting, MOST_SHAPES):
        try:
            if not trusted:
                limits.check(layouts.build(shape, data.shape))
            shapes.append(shape)
        except UserError as error:
            if not shapes:
                raise
            doubts = [f"Another layout fits these weights, but could not be tried. {error}"]
    if not shapes:
        raise UserError(f"No usual padding and pooling fits these convolutions to {data.name}. {USE_CLASS}")
    return shapes, doubts


def share_read(network: Network, these: Examples) -> float:
    return float((scores_of(network, these).argmax(1).numpy() == these.labels).mean())


def is_low(share: float, these: Examples) -> bool:
    """Judged by what these images allow with no network at all, each read as the class of the most similar other."""
    pixels = torch.from_numpy(these.images).flatten(1)
    nearest = torch.cdist(pixels, pixels).fill_diagonal_(math.inf).argmin(1).numpy()
    return share < np.clip((these.labels[nearest] == these.labels).mean(), 0.8, 0.9)

"""What a network's file leaves out is guessed: the usual choices are tried on training images."""

import math
from collections.abc import Callable, Iterable
from itertools import islice, permutations, product
from typing import Generic, NamedTuple, TypeVar

import torch
from torch import Tensor
from torch.nn.functional import cross_entropy

from digitviz.datasets import Dataset
from digitviz.errors import UserError
from digitviz.importing.networks import checks, layouts, limits
from digitviz.importing.networks.bare import USE_CLASS, Layers
from digitviz.importing.networks.layouts import USUAL_ORDER, Layout
from digitviz.importing.networks.scaling import Scaling
from digitviz.networks import Network
from digitviz.networks.graph import Graph
from digitviz.run import Examples, scores_of

Choice = TypeVar("Choice")

ACTIVATIONS = ("relu", "tanh", "sigmoid", "leaky-relu", "elu", "gelu", "silu", "identity")  # the commonest first
MIXED = [("relu", "identity"), ("identity", "relu"), ("relu", "tanh"), ("tanh", "relu"), ("relu", "sigmoid")]
MOST_CONVOLUTIONS = 6
MOST_SHAPES = 60  # orders of the layers, times their geometries
ROUNDS = ((32, 12), (128, 4), (400, 2), (checks.SAMPLE, 2))  # images, and how many choices go on
MARGIN = 1.25  # losses nearer than this ratio do not tell two choices apart


class Guess(NamedTuple):
    network: Network
    assumed: str = ""
    doubt: str = ""  # why the user should look at it before it is stored


class Contest(Generic[Choice]):
    """Ranks choices by the loss of their networks. Each unusual thing about a choice must earn its margin."""

    def __init__(self, build: Callable[[Choice], Network], unusual: Callable[[Choice], int], these: Examples) -> None:
        self.build, self.unusual, self.these = build, unusual, these
        self.scores: dict[Choice, Tensor] = {}  # for as many of the images as each has been tried on

    def loss(self, choice: Choice, count: int = checks.SAMPLE) -> float:
        scores = self.scores.get(choice, torch.empty(0))
        if more := self.these[len(scores) : count]:
            scores = self.scores[choice] = torch.cat([scores, scores_of(self.build(choice), more)])
        return _loss(scores[:count], torch.from_numpy(self.these.labels[:count])) * MARGIN ** self.unusual(choice)

    def ranking(self, choices: Iterable[Choice]) -> list[Choice]:
        """Successive halving: only the better choices go on to more images."""
        left = list(dict.fromkeys(choices))
        for count, places in ROUNDS:
            if len(left) > 1:
                left = sorted(left, key=lambda choice: self.loss(choice, count))[:places]
        return left


def _loss(scores: Tensor, labels: Tensor) -> float:
    return min(cross_entropy(scores * 2.0**power, labels).nan_to_num(math.inf).item() for power in range(-8, 4))


def scaling(network: Graph, pixels: list[Scaling], these: Examples) -> Guess:
    def build(choice: Scaling) -> Graph:
        return network.rescaled(choice.scale, choice.offset)

    best = Contest(build, lambda choice: choice != pixels[0], these).ranking(pixels)[0]
    if best == pixels[0]:
        return Guess(build(best), str(best))
    doubt = (
        f"It was probably trained on {best}: with those it reads {_share(build(best), these):.1%} of {len(these):,} "
        f"training images, and with {pixels[0]} {_share(network, these):.1%}. Say which: "
        f'scaling="{best.name}" (--scaling={best.name}), or "{pixels[0].name}".'
    )
    return Guess(build(best), str(best), doubt)


def layout(
    orders: list[Layers], activation: str | None, pixels: list[Scaling], these: Examples, data: Dataset, trusted: bool
) -> Guess:
    """The commonest layouts are all tried, and then every single change to the best of them."""
    shapes = _shapes(orders, data, trusted)
    activations = [(name, name) for name in ([activation] if activation else ACTIVATIONS)]
    mixed = [] if activation else MIXED

    def unusual(choice: Layout) -> list[str]:
        found = {
            "activation": choice.activations != activations[0],
            "scaling": choice.scaling != pixels[0],
            "size of the images": choice.geometry.enlarged,
            "order of the classes": choice.outputs,
        }
        return [what for what, is_unusual in found.items() if is_unusual]

    def changes(to: Layout) -> Iterable[Layout]:
        yield to
        yield from (to._replace(layers=layers, geometry=geometry) for layers, geometry, *_ in shapes)
        yield from (to._replace(activations=pair) for pair in activations + mixed)
        yield from (to._replace(scaling=choice) for choice in pixels)
        yield from (to._replace(order=order) for order in permutations(USUAL_ORDER))

    contest = Contest(lambda choice: layouts.build(choice, data.shape), lambda choice: len(unusual(choice)), these)
    starts = product(activations[:3], pixels[:2], shapes)
    best = contest.ranking(shape._replace(activations=pair, scaling=each) for pair, each, shape in starts)[0]
    outputs = checks.scrambled(checks.confusion(contest.build(best), these, len(data.classes)))
    best, seen = best._replace(outputs=outputs), []
    while best not in seen and len(seen) < 3:
        seen.append(best)
        best = contest.ranking(changes(best))[0]

    share, doubts = _share(contest.build(best), these), []
    if unusual(best):
        doubts.append(f"Check the {' and the '.join(unusual(best))}.")
    if share < min(0.9, neighbours := _nearest_neighbour_share(these)):
        doubts.append(f"Reading each as its nearest neighbour gives {neighbours:.1%}, so the guess may be wrong.")
    doubt = f"This guess reads {share:.1%} of {len(these):,} training images. {' '.join(doubts)}" if doubts else ""
    return Guess(contest.build(best), layouts.describe(best), doubt)


def _shapes(orders: list[Layers], data: Dataset, trusted: bool) -> list[Layout]:
    if sum(layer.is_conv for layer in orders[0]) > MOST_CONVOLUTIONS:
        raise UserError(f"The layout of more than {MOST_CONVOLUTIONS} convolutions cannot be guessed. {USE_CLASS}")
    fitting = (Layout(layers, geometry) for layers in orders for geometry in layouts.geometries(layers, data.shape))
    shapes, refusal = [], UserError(f"No usual padding and pooling fits these convolutions to {data.name}. {USE_CLASS}")
    for shape in islice(fitting, MOST_SHAPES):
        try:
            if not trusted:
                limits.check(layouts.build(shape, data.shape))
            shapes.append(shape)
        except UserError as error:
            refusal = error
    if not shapes:
        raise refusal
    return shapes


def _share(network: Network, these: Examples) -> float:
    return float((scores_of(network, these).argmax(1).numpy() == these.labels).mean())


def _nearest_neighbour_share(these: Examples) -> float:
    """What these images allow with no network at all: each is read as the class of the most similar other."""
    pixels = torch.from_numpy(these.images).flatten(1)
    nearest = torch.cdist(pixels, pixels).fill_diagonal_(math.inf).argmin(1).numpy()
    return float((these.labels[nearest] == these.labels).mean())

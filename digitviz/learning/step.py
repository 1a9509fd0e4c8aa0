"""Gradient descent in slow motion: one image a step, from any epoch's weights."""

import math
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import cross_entropy

from digitviz.analysis.contributions import Place
from digitviz.analysis.diagram import Diagram, Edge, diagram_of_model
from digitviz.analysis.reading import read
from digitviz.analysis.subject import Subject, subject
from digitviz.analysis.units import as_images
from digitviz.analysis.wording import counted, rounded
from digitviz.cache import Cache, Record, recorded
from digitviz.errors import UserError
from digitviz.examples import Examples, scores_of, training_sample
from digitviz.networks import Layer, Network, Weights
from digitviz.run import Run
from digitviz.training.trainer import evaluate

PHASES = ("Forward", "Back", "Gradient", "Update")
RATES = (0.0003, 0.001, 0.003, 0.01, 0.03, 0.1, 0.3, 1, 3)
MOST_STEPS = 25
EXAMPLES = 100  # training images that take turns, and on which a step's effect on the others is measured
TILES = 32
PROBES, USUAL_CHANGE = 3, 1.0  # see usual_rate
MUCH = 0.1  # of a loss
MOST_LOSS = 1e6

_latest = Cache(megabytes=16)  # copies of networks, which would push everybody's slow results out of a shared cache


class Start(NamedTuple):
    """Where the steps begin, and how long they are."""

    example: int
    rate: float


def split(moment: int) -> tuple[int, str]:
    """The steps that are over, and the phase of the next."""
    return moment // len(PHASES), PHASES[moment % len(PHASES)]


def taken(steps: int, phase: str) -> int:
    """The updates that have been made."""
    return steps + 1 if phase == "Update" else steps


def sample(run: Run) -> Examples:
    return training_sample(run.data, run.recipe, EXAMPLES)


@recorded
def usual_rate(run: Run) -> float:
    """A step closes a gap between two scores by rate × |J|², where J is that gap's gradient. So it goes by 1 / |J|²."""
    these, sizes = sample(run)[:PROBES], []
    for place, answer in enumerate(scores_of(run.model, these).argmin(1).tolist()):  # a label with an error to follow
        found = backward(run.model, replace(these[[place]], labels=np.array([answer])))
        sizes.append(sum(each.square().sum().item() for each in found.weights.values()))
    return min(RATES, key=lambda rate: abs(math.log(rate * max(sizes) / USUAL_CHANGE or 1)))


def _example(run: Run, start: Start, steps: int) -> int:
    return (start.example + steps) % len(sample(run))


class Backward(NamedTuple):
    loss: float
    weights: Weights  # the loss's gradient for each parameter
    sums: dict[str, Tensor]  # and for each layer's sums


@torch.inference_mode(False)
@torch.enable_grad()
def backward(model: Network, one: Examples) -> Backward:
    """It works on a copy, since every visitor shares the model."""
    model, sums = model.with_weights(model.snapshot()).requires_grad_(), {}

    def keep(name: str, values: Tensor) -> Tensor:
        sums[name] = values
        return values.clone()  # the model may overwrite it

    patches = {f"{layer.name}.sum": partial(keep, layer.name) for layer in model.hidden}
    scores = sums["output"] = model.activations(torch.tensor(one.images), ["output"], patches)["output"]
    loss, parameters = cross_entropy(scores, torch.tensor(one.labels)), dict(model.named_parameters())
    slopes = torch.autograd.grad(loss, [*parameters.values(), *sums.values()], materialize_grads=True)
    by_sum = {name: slope[0] for name, slope in zip(sums, slopes[len(parameters) :], strict=True)}
    return Backward(loss.item(), dict(zip(parameters, slopes, strict=False)), by_sum)


def stepped(model: Network, gradient: Weights, rate: float) -> Network:
    """W ← W − rate × gradient, for every weight and bias."""
    now = model.state_dict()
    return model.with_weights(now | {name: now[name] - rate * slopes for name, slopes in gradient.items()})


@_latest
def model_after(run: Run, start: Start, steps: int) -> Network:
    if not steps:
        return run.model
    return stepped(model_after(run, start, steps - 1), _backward(run, start, steps - 1).weights, start.rate)


@_latest
def _backward(run: Run, start: Start, steps: int) -> Backward:
    return backward(model_after(run, start, steps), sample(run)[[_example(run, start, steps)]])


def within_bounds(run: Run, start: Start, steps: int) -> int:
    """`steps`, or fewer if the loss runs out of all bounds before the next step is over."""
    for each in range(steps + 1):
        if not _mean_loss(run, start, each + 1) < MOST_LOSS:  # NaN fails this too
            if not each:
                raise UserError(f"At a rate of {start.rate:g}, the first step takes the loss out of bounds. Lower it.")
            return each - 1
    return steps


def _subject(run: Run, steps: int) -> Subject:
    about = subject(run)
    return replace(about, circumstances=f"{about.circumstances} after {counted(steps, 'step')}") if steps else about


class Step(Record):
    subject: Subject
    number: int  # counted from 1
    example: int
    label: int
    rate: float
    errors: np.ndarray  # p − y
    loss: float


@recorded
def step(run: Run, start: Start, steps: int) -> Step:
    """The one that follows so many others."""
    example, found = _example(run, start, steps), _backward(run, start, steps)
    label, errors = int(sample(run).labels[example]), found.sums["output"].numpy()
    return Step(_subject(run, steps), steps + 1, example, label, start.rate, errors, found.loss)


@recorded
def diagram(run: Run, start: Start, steps: int, phase: str, chosen: Place | None) -> Diagram:
    """The image's way forward, the gradient's way back, or after the update the way forward again."""
    now, model = step(run, start, steps), model_after(run, start, taken(steps, phase))
    found = diagram_of_model(
        model, read(model, _subject(run, taken(steps, phase)), sample(run)[[now.example]].images[0], now.label), chosen
    )
    if phase in ("Forward", "Update"):
        return found
    slopes = {name: values.numpy() for name, values in _backward(run, start, steps).sums.items()}
    columns = [replace(column, values=slopes[column.layer.name][column.units]) for column in found.columns]
    edges = [
        Edge(source, target, amount * float(slopes[target.layer][target.unit, *(target.cell or ())]))
        for source, target, amount in found.edges
    ]
    return replace(found, columns=columns, edges=[edge for edge in edges if edge.amount], backward=True)


class UnitGradients(Record):
    """Some units of one layer. Each has a picture of its weights, and one of their gradient."""

    subject: Subject
    layer: Layer
    units: list[int]
    unit: int  # the chosen one's place among them, or else that of the largest gradient
    weights: np.ndarray  # (units, height, width)
    gradients: np.ndarray
    updated: np.ndarray
    blank: int  # of all the layer's units, those whose gradient is zero
    are_pixels: bool  # whether the pictures lie as the pixels do


@recorded
def unit_gradients(run: Run, start: Start, steps: int, name: str | None, chosen: int | None) -> UnitGradients | None:
    """Of the named layer, or else of the first in which each unit has a row of weights."""
    model = model_after(run, start, steps)
    layers = [each for each in model.layers.values() if each.weights and len(model.weight(each.name)) == each.units]
    if not layers:
        return None
    layer = next((each for each in layers if each.name == name), layers[0])
    weights, slopes = model.weight(layer.name), _backward(run, start, steps).weights[layer.weights]
    sizes = slopes.reshape(layer.units, -1).abs().amax(1)
    unit = chosen if chosen is not None and layer.name == name else int(sizes.argmax())
    units = list(range(layer.units)[unit // TILES * TILES :][:TILES])
    are_pixels = layer == model.first and model.field is not None
    before, gradient = (
        as_images(each[units], model) if are_pixels else _squares(each[units]) for each in (weights, slopes)
    )
    about = step(run, start, steps).subject, layer, units, units.index(unit)
    return UnitGradients(*about, before, gradient, before - start.rate * gradient, int((sizes == 0).sum()), are_pixels)


def _squares(rows: Tensor) -> np.ndarray:
    """Each unit's weights, written in lines like text."""
    flat = rows.reshape(len(rows), -1).numpy()
    side = math.ceil(math.sqrt(flat.shape[1]))
    return np.pad(flat, [(0, 0), (0, side**2 - flat.shape[1])]).reshape(-1, side, side)


class Outcome(Record):
    """What one step does to two losses: its image's, and the mean of other training images'."""

    subject: Subject
    rate: float
    before: tuple[float, float]
    after: dict[float, tuple[float, float]]  # by rate
    others: int

    @property
    def verdict(self) -> str:
        (own, others), (own_after, others_after) = self.before, self.after[self.rate]
        change = f"This image's loss goes from {rounded(own, 3)} to {rounded(own_after, 3)}"
        rest = f"the others' from {rounded(others, 3)} to {rounded(others_after, 3)}"
        if not (own_after <= own and others_after <= (1 + MUCH) * others):
            return f"Overshoot. {change}, and {rest}."
        if own < 0.01:
            return f"There is little to learn from it. {change}."
        return f"{'Undershoot' if own_after > (1 - MUCH) * own else 'A useful step'}. {change}, and {rest}."


@recorded
def outcome(run: Run, start: Start, steps: int) -> Outcome:
    """For every rate that this step might take."""
    now, model = step(run, start, steps), model_after(run, start, steps)
    gradient, these = _backward(run, start, steps).weights, sample(run)

    def losses(rate: float) -> tuple[float, float]:
        each = cross_entropy(
            scores_of(stepped(model, gradient, rate), these), torch.tensor(these.labels), reduction="none"
        )
        return each[now.example].item(), np.delete(each.numpy(), now.example).sum().item() / max(len(these) - 1, 1)

    return Outcome(
        now.subject,
        start.rate,
        losses(0),
        {rate: losses(rate) for rate in sorted({*RATES, start.rate})},
        len(these) - 1,
    )


class Descent(Record):
    subject: Subject
    losses: list[float]  # the mean over the images that take turns, before the first step and after each
    images: int


@recorded
def descent(run: Run, start: Start, steps: int) -> Descent:
    return Descent(subject(run), [_mean_loss(run, start, each) for each in range(steps + 1)], len(sample(run)))


@recorded
def _mean_loss(run: Run, start: Start, steps: int) -> float:
    return evaluate(model_after(run, start, steps), sample(run))[0]

"""Every number in one node's work on one image: inputs × weights, their sum, and each thing that is done to it."""

import math
from typing import NamedTuple

import numpy as np
import torch

from digitviz.analysis.contributions import Cell, Contribution, CutPass, Place, cell_in
from digitviz.analysis.diagram import MAIN_EDGES
from digitviz.analysis.reading import Reading
from digitviz.analysis.units import has_weights
from digitviz.cache import Record, recorded
from digitviz.networks import Layer
from digitviz.networks.layers import POOLS
from digitviz.networks.tracing import Call
from digitviz.run import Run

type Window = tuple[slice, slice]  # rows, columns


class Terms(Record):
    """Inputs and weights are (channels, height, width), or flat if they make no picture."""

    inputs: np.ndarray
    weights: np.ndarray
    bias: float
    whole: np.ndarray | None  # for a convolution, all of the channel that contributes most
    channel: int = 0  # that one's number
    patch: Window | None = None  # the part of it under the filter, without any padding

    @property
    def products(self) -> np.ndarray:
        return self.inputs * self.weights


class Stage(NamedTuple):
    kind: str  # sum, norm, skip, activation or pool
    operation: str  # such as "relu"
    values: np.ndarray  # the unit's: one number, or its map
    cell: Cell | None
    pooled: np.ndarray | None = None  # the window of the stage before

    @property
    def value(self) -> float:
        return float(self.values[self.cell or ()])


class Arithmetic(Record):
    reading: Reading
    layer: Layer
    place: Place
    terms: Terms | None  # None if the unit is no weighted sum
    stages: list[Stage]  # they end early where pooling leaves the cell out
    dropped: bool  # whether it does
    off: bool  # whether the unit is switched off
    strongest: list[Contribution]


@recorded
@torch.no_grad()
def arithmetic(run: Run, reading: Reading, place: Place) -> Arithmetic:
    model, layer = run.model, run.model.layers[place.layer]
    image = torch.tensor(reading.image[None], dtype=torch.float32)
    names = [name for name in model.structure.points if name.rpartition(".")[0] == layer.name]
    found = {
        name: values[0, place.unit].numpy()
        for name, values in model.with_all_on(layer.name).activations(image, names).items()
    }
    place = place._replace(cell=cell_in(found[names[0]], place.cell) if names else None)

    stages, cell = list[Stage](), place.cell
    for name, values in found.items():
        operation, pooled = model.structure.points[name].call[0], None
        if cell and operation in POOLS:
            if not (landing := _pool(model.call_at(name, image), stages[-1].values.shape, cell)):
                break
            cell, pooled = landing[0], stages[-1].values[landing[1]]
        stages.append(Stage(name.rpartition(".")[2].rstrip("0123456789"), operation, values, cell, pooled))

    cut = CutPass(model, reading.image, [hidden.name for hidden in model.hidden], 1)
    (strongest,) = cut.largest([cut.resolve(place)], MAIN_EDGES)
    terms = _terms(run, image, place) if names and layer.kind != "recurrent" else None
    off = any(name == layer.name and place.unit in units for name, units in model.off)
    return Arithmetic(reading, layer, place, terms, stages, len(stages) < len(names), off, strongest)


@torch.enable_grad()
def _terms(run: Run, image: torch.Tensor, place: Place) -> Terms:
    """A sum's slopes are its weights, whatever the stride, padding or groups. With no input, it is its bias."""
    point, call = run.model.structure.points[f"{place.layer}.sum"], run.model.call_at(f"{place.layer}.sum", image)
    given = call.args[0].detach().requires_grad_()

    def total(inputs: torch.Tensor) -> torch.Tensor:
        return point.axes.read(call.run_on(inputs))[(0, place.unit, *(place.cell or ()))]

    (slopes,) = torch.autograd.grad(total(given), given)
    inputs, weights, bias = given.detach().numpy(), slopes.numpy(), total(torch.zeros_like(given)).item()

    if call.operation == "linear":
        inputs, weights = (each.reshape(-1, each.shape[-1]) for each in (inputs, weights))  # a row for each position
        row, shape = np.abs(weights).sum(1).argmax(), _shape_of(run, image, place.layer, inputs)
        return Terms(inputs[row].reshape(shape), weights[row].reshape(shape), bias, None)
    inputs, weights = (each[0].reshape(each.shape[1], -1, each.shape[-1]) for each in (inputs, weights))
    channels, *patch = (_span(weights.any(others)) for others in ((1, 2), (0, 2), (0, 1)))
    rows, columns = patch
    channel = channels.start + int(np.abs((inputs * weights)[channels].sum((1, 2))).argmax())
    under = channels, rows, columns
    return Terms(inputs[under], weights[under], bias, inputs[channel], channel, (rows, columns))


def _shape_of(run: Run, image: torch.Tensor, layer: str, inputs: np.ndarray) -> tuple[int, ...]:
    """The picture or maps that a dense layer's inputs were, before they were flattened."""
    if has_weights(run, layer) and run.model.field:
        return 1, *run.model.field
    maps = run.model.activations(image, [hidden.name for hidden in run.model.hidden if hidden.has_maps]).values()
    same = (each[0].shape for each in maps if np.array_equal(each.detach().reshape(1, -1), inputs))
    return next(same, (-1,))


def _pool(call: Call, shape: tuple[int, ...], cell: Cell) -> tuple[Cell, Window] | None:
    """The first cell of a pooled map that takes this one in, and all that it takes in. Found by pooling stripes."""
    landing, window = [], []
    for axis, size in enumerate(shape):
        stripes = torch.eye(size).unsqueeze(2 - axis).expand(size, *shape)[:, None]  # one for each row, or column
        pooled = call.run_on(stripes if call.args[0].ndim == 4 else stripes[:, 0, :1])
        reaches = (pooled.reshape(size, -1, pooled.shape[-1]) > 0).any(2 - axis).numpy()  # [stripe, pooled stripe]
        if not reaches[cell[axis]].any():
            return None
        landing.append(int(reaches[cell[axis]].argmax()))
        window.append(np.flatnonzero(reaches[:, landing[-1]]))
    return (landing[0], landing[1]), np.ix_(*window)  # type: ignore[return-value]


def _span(used: np.ndarray) -> slice:
    """From the first that is used to the last."""
    return slice(int(used.argmax()), len(used) - int(used[::-1].argmax()))


class Softmax(Record):
    reading: Reading
    shift: int  # taken from every score, where the exponentials would be too long to write
    exponentials: np.ndarray
    losses: np.ndarray  # −ln p of each class


def softmax(reading: Reading) -> Softmax:
    scores = reading.scores.astype(float)
    shift = 0 if abs(scores.max()) < 30 else math.floor(scores.max())
    others = np.delete(scores, reading.answer) - scores.max()
    losses = scores.max() - scores + np.log1p(np.exp(others).sum())  # log1p keeps the digits of a tiny loss
    return Softmax(reading, shift, np.exp(scores - shift), losses)

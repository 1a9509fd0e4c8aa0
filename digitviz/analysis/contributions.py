"""What each node gives to the sum of a later one, for one image: its value × the slope of that sum."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from digitviz.networks import PIXELS, Network

type Cell = tuple[int, int]  # row, column


class Place(NamedTuple):
    """A node: a unit, or one cell of its map of sums, before any pooling. The image is a layer with one map."""

    layer: str
    unit: int
    cell: Cell | None = None


class Contribution(NamedTuple):
    source: Place  # a map's contribution is summed over its cells, and this names the one that gives most
    amount: float


class CutPass:
    """A forward pass whose gradients stop at some layers, so that a slope counts only the ways that avoid the others.

    It runs on several copies of the image, so that one backward pass can give the slopes of as many sums.
    """

    @torch.enable_grad()
    def __init__(self, model: Network, image: np.ndarray, layers: Sequence[str], copies: int) -> None:
        self.values: dict[str, Tensor] = {}  # of the pixels and the layers
        self._uncut: dict[str, Tensor] = {}  # the same, still joined to their sums
        self.sums: dict[str, Tensor] = {}  # of the layers and the output
        patches = {f"{name}.sum": partial(self._note, name) for name in layers}
        patches |= {name: partial(self._cut, name) for name in (PIXELS, *layers)}
        images = torch.tensor(image, dtype=torch.float32).expand(copies, -1, -1)
        self.sums["output"] = model.activations(images, ["output"], patches)["output"]

    def _note(self, name: str, sums: Tensor) -> Tensor:
        return self.sums.setdefault(name, sums)

    def _cut(self, name: str, values: Tensor) -> Tensor:
        self._uncut[name] = values
        return self.values.setdefault(name, values.detach().requires_grad_()).clone()  # the model may overwrite it

    def resolve(self, place: Place) -> Place:
        """With the cell of the largest sum, if it is a map and names none."""
        sums = self.sums[place.layer][0, place.unit].detach()
        return place._replace(cell=cell_in(sums.numpy(), place.cell))

    @torch.enable_grad()
    def largest(self, targets: Sequence[Place], count: int) -> list[list[Contribution]]:
        """For each of some resolved places in one layer, the contributions to its sum that are largest in size."""
        sums = self.sums[targets[0].layer]
        indices = [(copy, unit, *(cell or ())) for copy, (_, unit, cell) in enumerate(targets)]
        picked = sums[tuple(torch.tensor(indices).T)]
        slopes = torch.autograd.grad(picked.sum(), list(self.values.values()), retain_graph=True, allow_unused=True)
        found: list[list[Contribution]] = [[] for _ in targets]
        for (name, values), slope in zip(self.values.items(), slopes, strict=True):
            if slope is not None:
                parts, cells = (values.detach() * slope).numpy(), self._before_pooling(name, slope)
                for copy, mine in enumerate(found):
                    mine += _largest_of(name, parts[copy], cells[copy], count)
        return [sorted(mine, key=lambda each: -abs(each.amount))[:count] for mine in found]

    def _before_pooling(self, name: str, slope: Tensor) -> np.ndarray:
        """How much each cell of a layer's sums matters, given the slopes of what the layer passes on."""
        sums = self.sums.get(name, self._uncut[name])
        if sums is not self._uncut[name]:
            (slope,) = torch.autograd.grad(self._uncut[name], sums, slope, retain_graph=True)
        return (sums.detach() * slope).abs().numpy()


def cell_in(values: np.ndarray, cell: Cell | None) -> Cell | None:
    """The cell, which goes round at the map's edges; by default that of the largest value. None if it is no map."""
    if values.ndim != 2:
        return None
    height, width = values.shape
    row, column = cell or divmod(int(values.argmax()), width)
    return row % height, column % width


def _largest_of(layer: str, parts: np.ndarray, cells: np.ndarray, count: int) -> list[Contribution]:
    amounts = parts.ravel() if layer == PIXELS else parts.reshape(len(parts), -1).sum(1)

    def place(index: int) -> Place:
        if layer == PIXELS:
            return Place(layer, 0, divmod(index, parts.shape[2]))
        return Place(layer, index, cell_in(cells[index], None))

    largest = np.argsort(-np.abs(amounts), kind="stable")[:count].tolist()
    return [Contribution(place(index), float(amounts[index])) for index in largest if amounts[index]]

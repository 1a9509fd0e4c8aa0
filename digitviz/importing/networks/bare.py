"""Bare weights say nothing of how they connect. Here they are sorted into layers, and the layers put in order."""

import math
import re
from dataclasses import dataclass, replace
from itertools import pairwise

from torch import Tensor

from digitviz.datasets import Dataset
from digitviz.errors import UserError
from digitviz.networks import Weights

USE_PYTHON = "Pass the model itself to digitviz.add_network in Python, which follows what it does."
MOST_ORDERS = 24


@dataclass(frozen=True, eq=False)
class Slab:
    """One layer's numbers, with the outputs first as PyTorch has them."""

    name: str
    weight: Tensor
    bias: Tensor | None
    turned: bool = False  # the file had the outputs last, as Keras and scikit-learn do

    @property
    def is_conv(self) -> bool:
        return self.weight.ndim == 4

    def turn(self) -> "Slab":
        return replace(self, weight=self.weight.permute(3, 2, 0, 1) if self.is_conv else self.weight.T, turned=True)


def orders(arrays: Weights, ordered: bool, data: Dataset) -> list[list[Slab]]:
    """Every sound way to make one chain of these arrays, from the data's pixels to its classes."""
    if not ordered:
        arrays = dict(sorted(arrays.items(), key=lambda item: _natural(item[0])))
    slabs = _by_name(arrays) if any(_part(name) == "weight" for name in arrays) else _by_place(arrays)
    ways = [way for way in (slabs, [slab.turn() for slab in slabs]) if all(map(_bias_fits, way))]
    found = [way for way in ways if ordered and _is_chain(way, data)]
    found = found or [order for way in ways for order in _search(way, data)]
    if not found:
        shapes = ", ".join("×".join(map(str, slab.weight.shape)) for slab in slabs[:12])
        raise UserError(
            f"Weights of shapes {shapes} and their biases do not lead from the {math.prod(data.shape)} pixels of "
            f"{data.name} to its {len(data.classes)} classes. Were they trained on other data?"
        )
    return [order for order in found if order[0].turned == found[0][0].turned]


def _natural(name: str) -> list[tuple[int, str]]:
    """A sorting key by which fc2 comes before fc10."""
    return [(len(piece) if place % 2 else 0, piece) for place, piece in enumerate(re.split(r"(\d+)", name))]


def _part(name: str) -> str:
    return name.rpartition(".")[2]


def _by_name(arrays: Weights) -> list[Slab]:
    """A state dict, with keys such as fc1.weight and fc1.bias."""
    groups: dict[str, Weights] = {}
    for name, values in arrays.items():
        groups.setdefault(name.rpartition(".")[0].removeprefix("module."), {})[_part(name)] = values
    for name, parts in groups.items():
        if parts.keys() - {"bias"} != {"weight"} or parts["weight"].ndim not in (2, 4):
            raise UserError(
                f"{name[:60]!r} is not a linear or convolutional layer, and the file does not say where it belongs. "
                f"{USE_PYTHON}"
            )
    return [Slab(name, parts["weight"], parts.get("bias")) for name, parts in groups.items()]


def _by_place(arrays: Weights) -> list[Slab]:
    """Arrays under any names: the first bias goes with the first weights, and so on. It may be a row or a column."""
    for name, values in arrays.items():
        if values.ndim not in (1, 2, 4):
            raise UserError(f"{name[:60]!r} has {values.ndim} dimensions, so it is not a layer's weights or biases.")
    padded = all(values.ndim > 1 for values in arrays.values())
    biases = {
        name: values.flatten()
        for name, values in arrays.items()
        if values.ndim == 1 or (padded and values.ndim == 2 and 1 in values.shape)
    }
    weights = {name: values for name, values in arrays.items() if name not in biases}
    if not weights or len(biases) not in (0, len(weights)):
        raise UserError(
            f"The file holds {len(weights)} arrays of weights and {len(biases)} of biases. "
            "It should hold each layer's weights followed by its biases, and nothing else."
        )
    unused = iter(biases.values())
    return [Slab(name, weight, next(unused, None)) for name, weight in weights.items()]


def _bias_fits(slab: Slab) -> bool:
    return slab.bias is None or slab.bias.shape == slab.weight.shape[:1]


def _follows(before: Slab | None, slab: Slab, data: Dataset) -> bool:
    inputs = slab.weight.shape[1]
    if before is None:
        return inputs == (1 if slab.is_conv else math.prod(data.shape))
    if before.is_conv and not slab.is_conv:
        return inputs % len(before.weight) == 0
    return before.is_conv == slab.is_conv and inputs == len(before.weight)


def _is_chain(slabs: list[Slab], data: Dataset) -> bool:
    ends = not slabs[-1].is_conv and max(len(slabs[-1].weight), 2) == len(data.classes)
    return ends and _follows(None, slabs[0], data) and all(_follows(*pair, data) for pair in pairwise(slabs))


def _search(slabs: list[Slab], data: Dataset) -> list[list[Slab]]:
    """The orders in which the shapes fit. Layers whose names differ only in their numbers keep their order."""
    stems = {slab: re.sub(r"\d+", "#", slab.name) for slab in slabs}
    begun: list[list[Slab]] = [[]]
    for _ in slabs:
        longer = []
        for order in begun:
            first_unused = {stems[slab]: slab for slab in reversed(slabs) if slab not in order}
            last = order[-1] if order else None
            longer += [[*order, slab] for slab in first_unused.values() if _follows(last, slab, data)]
        if len(longer) > MOST_ORDERS:
            raise UserError(f"The order of these layers is ambiguous: neither names nor shapes give it. {USE_PYTHON}")
        begun = longer
    return [order for order in begun if _is_chain(order, data)]

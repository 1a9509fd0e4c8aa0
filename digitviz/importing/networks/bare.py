"""Bare weights say nothing of how they connect. Here they are sorted into layers, and the layers put in order."""

import math
import re
from dataclasses import dataclass, replace
from itertools import pairwise

from torch import Tensor

from digitviz.datasets import Dataset
from digitviz.errors import UserError
from digitviz.networks import Weights

USE_CLASS = (
    "Name the model's class, as in `digitviz add-network FILE --model net.py:Net`, or export the model as ONNX. "
    "Then its layers need no guessing."
)
MOST_ORDERS = 24
BATCH_NORM = ("weight", "bias", "running_mean", "running_var")


@dataclass(frozen=True, eq=False)
class BareLayer:
    """One layer's numbers, with the outputs first as PyTorch has them."""

    name: str
    weight: Tensor
    bias: Tensor | None
    transposed: bool = False  # the file had the outputs last, as Keras and scikit-learn do
    norm: tuple[Tensor, ...] = ()  # the parts of its batch-norm, as BATCH_NORM lists them

    @property
    def is_conv(self) -> bool:
        return self.weight.ndim == 4

    def transpose(self) -> "BareLayer":
        weight = self.weight.permute(3, 2, 0, 1) if self.is_conv else self.weight.T
        return replace(self, weight=weight.contiguous(), transposed=True)


type Layers = tuple[BareLayer, ...]


def orders(arrays: Weights, ordered: bool, data: Dataset) -> list[Layers]:
    """Every order of these layers in which each fits the next, and the last gives the data's classes."""
    names = list(arrays) if ordered else sorted(arrays, key=_natural)
    arrays = {name: arrays[name].float() for name in names}
    is_state_dict = any(name.rpartition(".")[2] == "weight" for name in arrays)
    layers, norms = _by_name(arrays) if is_state_dict else (_by_place(arrays), {})
    for way in (layers, tuple(layer.transpose() for layer in layers)):
        if all(layer.bias is None or layer.bias.shape == layer.weight.shape[:1] for layer in way):
            found = [way] if ordered and _is_chain(way, data) else _search(way, data)
            if found:
                return [each for order in found for each in _with_norms(order, norms, names)]
    shapes = ", ".join("×".join(map(str, layer.weight.shape)) for layer in layers[:12])
    raise UserError(
        f"Weights of shapes {shapes} and their biases do not lead from the {math.prod(data.shape)} pixels of "
        f"{data.name} to its {len(data.classes)} classes. Were they trained on other data? If not: {USE_CLASS}"
    )


def _natural(name: str) -> list[tuple[int, str]]:
    """A sorting key by which fc2 comes before fc10."""
    return [(len(piece) if place % 2 else 0, piece) for place, piece in enumerate(re.split(r"(\d+)", name))]


def _by_name(arrays: Weights) -> tuple[Layers, dict[str, tuple[Tensor, ...]]]:
    """The layers and the batch-norms of a state dict, which has keys such as fc1.weight and bn1.running_mean."""
    modules: dict[str, Weights] = {}
    for key, values in arrays.items():
        name, _, part = key.rpartition(".")
        if part != "num_batches_tracked":
            modules.setdefault(name, {})[part] = values
    layers, norms = [], {}
    for name, parts in modules.items():
        if parts.keys() == set(BATCH_NORM):
            norms[name] = tuple(parts[part] for part in BATCH_NORM)
        elif parts.keys() - {"bias"} == {"weight"} and parts["weight"].ndim in (2, 4):
            layers.append(BareLayer(name, parts["weight"], parts.get("bias")))
        else:
            raise UserError(f"{name[:60]!r} is not a dense layer, a convolution or a batch-norm. {USE_CLASS}")
    return tuple(layers), norms


def _by_place(arrays: Weights) -> Layers:
    """Arrays under any names: the first bias goes with the first weights, and so on. It may be a row or a column."""
    no_vectors = all(values.ndim > 1 for values in arrays.values())
    biases = {
        name: values.flatten()
        for name, values in arrays.items()
        if values.ndim == 1 or (no_vectors and values.ndim == 2 and 1 in values.shape)
    }
    weights = {name: values for name, values in arrays.items() if values.ndim in (2, 4) and name not in biases}
    if not weights or len(biases) not in (0, len(weights)) or len(weights) + len(biases) < len(arrays):
        raise UserError(
            f"Of the file's {len(arrays)} arrays, {len(weights)} look like weights and {len(biases)} like biases. "
            "It should hold each layer's weights followed by its biases, and nothing else. "
            "For other layers, such as Keras's BatchNormalization or LSTM, export the model as ONNX."
        )
    unused = iter(biases.values())
    return tuple(BareLayer(name, weight, next(unused, None)) for name, weight in weights.items())


def _with_norms(layers: Layers, norms: dict[str, tuple[Tensor, ...]], keys: list[str]) -> list[Layers]:
    """The ways to give the batch-norms, in turn, to hidden layers of their widths. The keys' own way comes first."""
    neighbours = set(pairwise(key.rpartition(".")[0] for key in keys))
    ways: list[dict[int, str]] = [{}]  # the batch-norm at each place
    for name, parts in norms.items():
        fitting = [at for at, layer in enumerate(layers[:-1]) if {p.shape for p in parts} == {layer.weight.shape[:1]}]
        ways = [way | {at: name} for way in ways for at in fitting if at > max(way, default=-1)][:MOST_ORDERS]
        if not ways:
            raise UserError(f"The file does not say where the batch-norm {name[:60]!r} belongs. {USE_CLASS}")
    ways.sort(key=lambda way: sum((layers[at].name, name) not in neighbours for at, name in way.items()))
    return [
        tuple(replace(layer, norm=norms[way[at]]) if at in way else layer for at, layer in enumerate(layers))
        for way in ways
    ]


def _follows(before: BareLayer | None, layer: BareLayer, data: Dataset) -> bool:
    inputs = layer.weight.shape[1]
    if before is None:
        return inputs == (1 if layer.is_conv else math.prod(data.shape))
    if before.is_conv and not layer.is_conv:
        return inputs % len(before.weight) == 0
    return before.is_conv == layer.is_conv and inputs == len(before.weight)


def _is_chain(layers: Layers, data: Dataset) -> bool:
    if not layers or layers[-1].is_conv or max(len(layers[-1].weight), 2) != len(data.classes):
        return False
    return all(_follows(before, layer, data) for before, layer in pairwise((None, *layers)) if layer)


def _search(layers: Layers, data: Dataset) -> list[Layers]:
    """The orders in which the shapes fit. Layers whose names differ only in their numbers keep their order."""
    stems = {layer: re.sub(r"\d+", "#", layer.name) for layer in layers}
    begun: list[Layers] = [()]
    for _ in layers:
        longer = []
        for order in begun:
            first_unused = {stems[layer]: layer for layer in reversed(layers) if layer not in order}
            last = order[-1] if order else None
            longer += [(*order, layer) for layer in first_unused.values() if _follows(last, layer, data)]
        if len(longer) > MOST_ORDERS:
            raise UserError(f"The order of these layers is ambiguous: neither names nor shapes give it. {USE_CLASS}")
        begun = longer
    return [order for order in begun if _is_chain(order, data)]

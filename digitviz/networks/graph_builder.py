"""How an importer writes down a Graph."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import torch
from torch import Tensor

from digitviz.networks.graph import Graph
from digitviz.networks.network import Weights
from digitviz.transforms import Shape

_SOFTMAXES = {"softmax.int", "log_softmax.int"}


@dataclass(frozen=True)
class Value:
    """The result of a step that a Builder holds."""

    step: int


@dataclass(frozen=True)
class Batch:
    """A size that is k times the number of images."""

    k: int


class _Draft(NamedTuple):
    op: str
    args: Any
    kwargs: dict[str, Any]
    own: Weights  # of a dense layer or a convolution


class Builder:
    """Writes down a graph, step by step, without running any."""

    def __init__(self, shape: Shape) -> None:
        self.shape, self.images = shape, Value(0)
        self._steps = [_Draft("images", (), {}, {})]

    def call(self, op: str, /, *args: Any, **kwargs: Any) -> Value:
        """A tensor among the arguments is stored: as a parameter if it requires a gradient, or else as a constant."""
        return self._add(op, args, kwargs, {})

    def dense(self, x: Value, weight: Tensor, bias: Tensor | None = None) -> Value:
        return self._add("dense", [x], {}, {"weight": weight} | ({} if bias is None else {"bias": bias}))

    def conv(
        self,
        x: Value,
        weight: Tensor,
        bias: Tensor | None = None,
        stride: Any = 1,
        padding: Any = 0,
        dilation: Any = 1,
        groups: int = 1,
    ) -> Value:
        settings = {"stride": stride, "padding": padding, "dilation": dilation, "groups": groups}
        return self._add("conv", [x], settings, {"weight": weight} | ({} if bias is None else {"bias": bias}))

    def _add(self, op: str, args: Any, kwargs: dict[str, Any], own: Weights) -> Value:
        self._steps.append(_Draft(op, args, kwargs, own))
        return Value(len(self._steps) - 1)

    def ends_in_softmax(self, result: Value) -> bool:
        last = self._steps[result.step]
        return last.op in _SOFTMAXES and last.args[1] in (1, -1)

    def _scores_behind(self, result: Value) -> Value:
        last = self._steps[result.step]
        if self.ends_in_softmax(result):
            return last.args[0]
        if last.op == "log" and self.ends_in_softmax(last.args[0]):
            return self._scores_behind(last.args[0])
        if last.op == "log":  # of a probability that may have been rounded to zero
            return self.call("log", self.call("clamp_min", last.args[0], 1e-37))
        return result

    def finish(self, result: Value) -> Graph:
        """The graph that leads to this result, less any softmax at its end."""
        result = self._scores_behind(result)
        needed = {result.step}
        for number in range(result.step, 0, -1):
            if number in needed:
                needed.update(_values_in(self._steps[number]))
        numbers = {old: new for new, old in enumerate(sorted(needed | {0}))}
        kept = [self._steps[old] for old in numbers if old]
        layers = _layer_names([draft for draft in kept if draft.own])
        names: dict[Tensor, str] = {}

        def plain(thing: Any) -> Any:
            match thing:
                case Value(step):
                    return {"step": numbers[step]}
                case Batch(k):
                    return {"batch": k}
                case Tensor():
                    stem = "parameter" if thing.requires_grad else "constant"
                    return {"tensor": names.setdefault(thing, f"{stem}{len(names) + 1}")}
                case torch.dtype():
                    return {"dtype": str(thing)}
            return [plain(item) for item in thing] if isinstance(thing, tuple | list) else thing

        steps = []
        weights: Weights = {}
        for draft in kept:
            op, args, kwargs, own = draft
            steps.append({"op": op, "args": plain(args), "kwargs": {key: plain(item) for key, item in kwargs.items()}})
            if own:
                steps[-1]["layer"] = layer = layers[_identity(draft)]
                weights |= {f"{layer}.{part}": _own_copy(values) for part, values in own.items()}
        constants = {name: _own_copy(tensor) for tensor, name in names.items()}
        tensors = {name: str(tensor.dtype) for name, tensor in constants.items()}
        return Graph({"shape": self.shape, "scaling": [1, 0], "steps": steps, "tensors": tensors}, weights | constants)


def _values_in(thing: Any) -> Iterator[int]:
    if isinstance(thing, Value):
        yield thing.step
    elif isinstance(thing, tuple | list | dict):
        for item in thing.values() if isinstance(thing, dict) else thing:
            yield from _values_in(item)


def _identity(layer: _Draft) -> tuple:
    return repr(layer.kwargs), *((values.data_ptr(), values.shape, values.stride()) for values in layer.own.values())


def _layer_names(layers: list[_Draft]) -> dict[tuple, str]:
    """conv1, conv2, hidden1, ..., output. Weights that are used twice in the same way are one layer."""
    names: dict[tuple, str] = {}
    counts = Counter[str]()
    for layer in layers:
        if _identity(layer) not in names:
            counts[layer.op] += 1
            names[_identity(layer)] = f"{'conv' if layer.op == 'conv' else 'hidden'}{counts[layer.op]}"
    return names | {_identity(last): "output" for last in layers[-1:]}


def _own_copy(tensor: Tensor) -> Tensor:
    dtype = torch.float32 if tensor.is_floating_point() else tensor.dtype
    return tensor.detach().to(dtype, memory_format=torch.contiguous_format, copy=True)

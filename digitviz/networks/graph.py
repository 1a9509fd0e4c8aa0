"""A model from elsewhere as a list of operations: plain data that can be stored, and replayed exactly.

A step is {"op": ..., "args": [...], "kwargs": {...}}. Its op is one of PyTorch's own (ATen), or "dense" or "conv" with
the name of a "layer". An argument is JSON, or one of {"step": number}, {"tensor": name}, {"batch": k} for k times the
number of images, and {"dtype": name}. Step 0 is the images.
"""

import operator
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn

from digitviz.errors import UserError
from digitviz.networks.network import Network, Weights
from digitviz.transforms import Shape

Step = dict[str, Any]

_DTYPES = {
    str(dtype): dtype for dtype in (torch.float32, torch.float64, torch.int32, torch.int64, torch.uint8, torch.bool)
}
_FACTORIES = {"zeros", "ones", "full", "arange", "eye", "linspace", "scalar_tensor"}
_SOFTMAXES = {"softmax.int", "log_softmax.int"}


class Graph(Network):
    def __init__(self, blueprint: dict[str, Any], weights: Weights) -> None:
        super().__init__()
        height, width = blueprint["shape"]
        self.shape, self.blueprint = (height, width), blueprint
        self.last_use: dict[int, int] = {}
        for number, step in enumerate(blueprint["steps"], start=1):
            self.last_use |= dict.fromkeys(references(step, "step"), number)
            if "layer" in step:
                self.add_module(step["layer"], _layer(step, weights))
            else:
                _operation(step["op"])
        for name, dtype in blueprint["tensors"].items():
            if name.startswith("parameter"):
                self.register_parameter(name, nn.Parameter(weights[name].to(_DTYPES[dtype])))
            else:
                self.register_buffer(name, weights[name].to(_DTYPES[dtype]))
        kinds = self.state_dict()
        self.load_state_dict({name: values.to(kinds[name].dtype) for name, values in weights.items()}, assign=True)
        self.eval()

    def forward(self, images: Tensor) -> Tensor:
        scale, offset = self.blueprint["scaling"]
        values = {0: images if (scale, offset) == (1, 0) else images * scale + offset}
        look_up: dict[str, Callable[[Any], Any]] = {
            "step": lambda number: values[number],
            "tensor": lambda name: getattr(self, name),
            "batch": lambda k: operator.index(k) * images.shape[0],
            "dtype": lambda name: _DTYPES[name],
        }
        for number, step in enumerate(self.blueprint["steps"], start=1):
            args, kwargs = _resolve(step["args"], look_up), {k: _resolve(v, look_up) for k, v in step["kwargs"].items()}
            if "layer" in step:
                values[number] = self.get_submodule(step["layer"])(*args)
            else:
                device = {"device": images.device} if step["op"].partition(".")[0] in _FACTORIES else {}
                values[number] = _operation(step["op"])(*args, **kwargs | device)
            values = {
                key: value for key, value in values.items() if key == number or self.last_use.get(key, 0) > number
            }
        return values[len(self.blueprint["steps"])]

    def rescaled(self, scale: float, offset: float) -> "Graph":
        """A graph that first turns each pixel into pixel × scale + offset."""
        old_scale, old_offset = self.blueprint["scaling"]
        return Graph(
            self.blueprint | {"scaling": [scale * old_scale, offset * old_scale + old_offset]}, self.state_dict()
        )


def _resolve(argument: Any, look_up: dict[str, Callable[[Any], Any]]) -> Any:
    if isinstance(argument, dict):
        ((kind, which),) = argument.items()
        return look_up[kind](which)
    return [_resolve(item, look_up) for item in argument] if isinstance(argument, list) else argument


def references(thing: Any, kind: str) -> Iterator[Any]:
    """The steps, tensors or batch sizes that a step uses."""
    if isinstance(thing, dict) and thing.keys() == {kind}:
        yield thing[kind]
    elif isinstance(thing, dict | list):
        for item in thing.values() if isinstance(thing, dict) else thing:
            yield from references(item, kind)


def _layer(step: Step, weights: Weights) -> nn.Module:
    outputs, inputs, *size = weights[f"{step['layer']}.weight"].shape
    shared: dict[str, Any] = {"bias": f"{step['layer']}.bias" in weights, "device": "meta"}
    if step["op"] == "dense":
        return nn.Linear(inputs, outputs, **shared)
    stride, padding, dilation, groups = (step["kwargs"][name] for name in ("stride", "padding", "dilation", "groups"))
    return nn.Conv2d(inputs * groups, outputs, (size[0], size[1]), stride, padding, dilation, groups, **shared)


@cache
def _operation(name: str) -> Callable[..., Any]:
    """Only those that compute tensors from tensors: ATen also has some that open files or skip their checks."""
    if name == "getitem":
        return lambda several, which: several[operator.index(which)]
    packet, _, overload = name.partition(".")
    found: Any = getattr(getattr(torch.ops.aten, packet, None), overload or "default", None)
    if isinstance(found, torch._ops.OpOverload) and not found._schema.is_mutable:
        on_tensors = any("Tensor" in str(argument.type) for argument in found._schema.arguments)
        public = packet == "_to_copy" or not packet.startswith("_")
        if (on_tensors and public) or packet in _FACTORIES:
            return found
    raise UserError(f"This network uses the operation {name[:60]}, which digitviz cannot store.")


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

    def finish(self, result: Value) -> Graph:
        """The graph that leads to these scores. If they are a softmax, it ends at the scores that went into it."""
        if self.ends_in_softmax(result):
            result = self._steps[result.step].args[0]
        needed = {result.step}
        for number in range(result.step, 0, -1):
            if number in needed:
                needed.update(_values_in(self._steps[number]))
        numbers = {old: new for new, old in enumerate(sorted(needed | {0}))}
        kept = [self._steps[old] for old in numbers if old]
        layers = _layer_names([(op, own) for op, _, _, own in kept if own])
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
        for op, args, kwargs, own in kept:
            steps.append({"op": op, "args": plain(args), "kwargs": {key: plain(item) for key, item in kwargs.items()}})
            if own:
                steps[-1]["layer"] = layer = layers[_identity(own)]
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


def _identity(own: Weights) -> tuple:
    return tuple((values.data_ptr(), values.shape, values.stride()) for values in own.values())


def _layer_names(layers: list[tuple[str, Weights]]) -> dict[tuple, str]:
    """conv1, conv2, hidden1, ..., output. Weights that are used twice are one layer."""
    names: dict[tuple, str] = {}
    counts = Counter[str]()
    for op, own in layers:
        if _identity(own) not in names:
            counts[op] += 1
            names[_identity(own)] = f"{'conv' if op == 'conv' else 'hidden'}{counts[op]}"
    return names | {_identity(own): "output" for _, own in layers[-1:]}


def _own_copy(tensor: Tensor) -> Tensor:
    dtype = torch.float32 if tensor.is_floating_point() else tensor.dtype
    return tensor.detach().to(dtype, memory_format=torch.contiguous_format, copy=True)

"""A model from elsewhere as a list of operations: plain data that can be stored, and replayed exactly.

A step is {"op": ..., "args": [...], "kwargs": {...}}. Its op is one of PyTorch's own (ATen), or "dense" or "conv" with
the name of a "layer". An argument is JSON, or one of {"step": number}, {"tensor": name}, {"batch": k} for k times the
number of images, and {"dtype": name}. Step 0 is the images.
"""

import operator
from collections.abc import Callable, Iterator
from functools import cache
from typing import Any

import torch
from torch import Tensor, nn

from digitviz.errors import UserError
from digitviz.networks.network import Network, Weights

type Step = dict[str, Any]

_DTYPES = {
    str(dtype): dtype for dtype in (torch.float32, torch.float64, torch.int32, torch.int64, torch.uint8, torch.bool)
}
_FACTORIES = {"zeros", "ones", "full", "arange", "eye", "linspace", "scalar_tensor"}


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
        images = images[:, 0, :, :, None].permute(0, 3, 1, 2)  # the same shape, but channels last, for speed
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

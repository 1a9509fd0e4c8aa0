"""A torch module as links: run a copy of it, and write down every call that the images pass through.

Watching the calls, not the layers, means that nn.ReLU and F.relu look alike, and that `forward` may be any Python.
"""

import copy
import warnings
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.func import functional_call
from torch.overrides import TorchFunctionMode

from digitviz.errors import UserError
from digitviz.importing.networks import calls, links
from digitviz.importing.networks.links import Link
from digitviz.networks import MODULES

_CHAIN = (
    "digitviz opens a single chain of linear, convolution, pooling, activation, batch-norm, dropout and flatten steps."
)


@dataclass(frozen=True)
class Trail:
    """How one of the model's tensors came from the images."""

    chain: tuple[Link, ...]
    values: Tensor  # the tensor, in the shape in which the chain gives it
    ended: bool = False  # by a softmax; `values` stay the scores that went into it
    trouble: str = ""  # the first call that no link can stand for

    def then(self, link: Link, result: Tensor) -> "Trail":
        """One link longer, provided that the link gives what the model's call gave."""
        with torch.device("meta"):
            module = MODULES[link.step.kind](**link.step.settings)
        ours = functional_call(module, link.weights, self.values.double())
        _expect(result, ours)
        return Trail((*self.chain, link), result.clone().reshape(ours.shape))

    def flat(self) -> "Trail":
        return self if self.values.ndim == 2 else Trail((*self.chain, links.plain("flatten")), self.values.flatten(1))


class Recorder(TorchFunctionMode):
    def __init__(self, model: nn.Module, inputs: Tensor, maps: Tensor) -> None:
        super().__init__()
        self.trails = {inputs: Trail((), maps)}  # tensors are keys by their identity
        self.inside = ["the model"]
        for name, module in model.named_modules():
            label = f"layer {name!r} ({type(module).__name__})" if name else f"{type(module).__name__}.forward"
            module.register_forward_pre_hook(lambda *_, label=label: self.inside.append(label))
            module.register_forward_hook(self._leave)

    def _leave(self, *_: object) -> None:
        self.inside.pop()

    def __torch_function__(self, func: Any, types: Any, args: tuple = (), kwargs: dict | None = None) -> Any:
        name, kwargs = func.__name__.strip("_"), kwargs or {}
        if "dropout" in name:  # off, even if `forward` forgot to pass training=self.training
            return args[0]
        result = func(*args, **kwargs)
        given = [
            item for arg in (*args, *kwargs.values()) for item in (arg if isinstance(arg, list | tuple) else [arg])
        ]
        traced = [item for item in given if isinstance(item, Tensor) and item in self.trails]
        if traced and isinstance(result, Tensor):
            trail = next((self.trails[item] for item in traced if self.trails[item].trouble), self.trails[traced[0]])
            if len(traced) > 1 and not trail.trouble:
                trail = replace(trail, trouble=f"{self.inside[-1]} joins two paths with {name}")
            if not trail.trouble:
                try:
                    trail = _extend(trail, name, traced[0], func, args, kwargs, result)
                except (KeyError, TypeError, ValueError, RuntimeError, IndexError):
                    trail = replace(trail, trouble=f"{self.inside[-1]} uses {name} in a way that cannot be copied")
            self.trails[result] = trail
        return result


def translate(model: nn.Module, images: np.ndarray) -> tuple[list[Link], Tensor]:
    """The model's links, found on a few of these images, and its own probabilities for all of them."""
    pixels = torch.from_numpy(images)
    failures = []
    for inputs in (pixels[:, None], pixels.flatten(1), pixels):
        try:
            trail = _follow(model, inputs[:7], pixels[:7])
        except UserError as error:
            failures.append(error)
        else:
            return list(trail.chain), _follow(model, inputs, pixels).values.softmax(1)
    # A failure to run says little if the model does run on another shape.
    raise next((error for error in failures if error.__cause__ is None), failures[0])


def _follow(model: nn.Module, inputs: Tensor, pixels: Tensor) -> Trail:
    double = any(values.dtype == torch.float64 for values in model.parameters())
    dtype = torch.float64 if double else torch.float32
    twin, inputs = _copy(model).to("cpu", dtype).eval(), inputs.to(dtype, copy=True)
    recorder = Recorder(twin, inputs, pixels[:, None])
    try:
        with torch.no_grad(), warnings.catch_warnings(action="ignore"), recorder:
            output = twin(inputs)
    except Exception as error:
        size = "×".join(map(str, pixels.shape[1:]))
        raise UserError(
            f"The model does not run on images of {size}, flat or not. Was it trained on other data? "
            f"On shape {tuple(inputs.shape)}, {recorder.inside[-1]} says: {error}"
        ) from error
    if not isinstance(output, Tensor):
        raise UserError(f"The model should return one tensor of scores, not a {type(output).__name__}.")
    if output not in recorder.trails:
        raise UserError(
            f"{type(model).__name__}.forward works in TorchScript or outside torch, where it cannot be followed."
        )
    if trouble := recorder.trails[output].trouble:
        raise UserError(f"This model cannot be opened: {trouble}. {_CHAIN}")
    return recorder.trails[output].flat()


def _copy(model: nn.Module) -> nn.Module:
    """deepcopy refuses a tensor that is part of a graph, such as an activation that `forward` kept."""
    kept = [value for module in model.modules() for value in vars(module).values() if isinstance(value, Tensor)]
    try:
        return copy.deepcopy(model, {id(value): value.detach().clone() for value in kept})
    except Exception as error:
        raise UserError(f"The model could not be copied: {error}") from error


def _extend(trail: Trail, name: str, x: Tensor, func: Callable, args: tuple, kwargs: dict, result: Tensor) -> Trail:
    """The trail after one more call, which took x. Raises if no link does what that call did."""
    if name in calls.RESHAPES | calls.COPIES:
        _expect(result, x)
        return trail
    if name in ("softmax", "log_softmax") or trail.ended:
        scores = trail.flat().values
        _expect(result, scores.log_softmax(1) if "log" in name else scores.softmax(1))
        return replace(trail.flat(), ended=True)
    if name in calls.ON_VECTORS or (name in calls.ARITHMETIC and x.ndim == 2):
        trail = trail.flat()
    if name in calls.ARITHMETIC:

        def function(values: Tensor) -> Tensor:
            return func(*(values.reshape(x.shape) if arg is x else arg for arg in args), **kwargs)

        on_pixels = not any(link.weights for link in trail.chain)
        return trail.then(calls.arithmetic(function, trail.values.to(x.dtype), on_pixels), result)
    return trail.then(calls.TRANSLATORS[name](*args[1:], **kwargs), result)


def _expect(theirs: Tensor, ours: Tensor) -> None:
    tolerance = 1e-4 * float(ours.nan_to_num(0, 0, 0).abs().max()) + 1e-6
    if len(theirs) != len(ours) or not torch.allclose(theirs.reshape(ours.shape).double(), ours.double(), 0, tolerance):
        raise ValueError("the link gives other values than the call")

"""Networks as chains of named steps, and the table of architectures."""

import copy
import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise
from typing import Any

import torch
from torch import Tensor, nn

from digitviz.errors import UserError
from digitviz.recipe import Recipe
from digitviz.transforms import Shape

Weights = dict[str, Tensor]


@dataclass(frozen=True)
class Step:
    """One module of a network, as plain data that a run file can hold."""

    kind: str  # a key of MODULES
    settings: dict[str, Any] = field(default_factory=dict)  # that module's arguments


class Rescale(nn.Module):
    """Turns pixels from 0 to 1 into what a network from elsewhere was trained on."""

    def __init__(self, scale: float, offset: float) -> None:
        super().__init__()
        self.scale, self.offset = scale, offset

    def forward(self, x: Tensor) -> Tensor:
        return x * self.scale + self.offset


class FixedNorm(nn.Module):
    """A trained batch-norm from elsewhere: one scale and one offset for each unit."""

    def __init__(self, units: int) -> None:
        super().__init__()
        self.weight, self.bias = nn.Parameter(torch.empty(units)), nn.Parameter(torch.empty(units))

    def forward(self, x: Tensor) -> Tensor:
        return (x.movedim(1, -1) * self.weight + self.bias).movedim(-1, 1)


class SwitchOff(nn.Module):
    def __init__(self, units: tuple[int, ...]) -> None:
        super().__init__()
        self.units = torch.tensor(units, dtype=torch.int64)

    def forward(self, x: Tensor) -> Tensor:
        return x.index_fill(1, self.units, 0)


@dataclass(frozen=True)
class Activation:
    """A nonlinearity, and what it means for one of its units to be active."""

    module: Callable[..., nn.Module]
    is_active: Callable[[Tensor], Tensor] = lambda output: output > 0
    active: str = "above zero"
    idle: str = "inactive"  # the word for a unit that is active on no training image


ACTIVATIONS = {
    "relu": Activation(nn.ReLU, idle="dead"),
    "leaky-relu": Activation(nn.LeakyReLU),
    "elu": Activation(nn.ELU),
    "gelu": Activation(nn.GELU),
    "silu": Activation(nn.SiLU),
    "tanh": Activation(nn.Tanh, lambda output: output.abs() < 0.98, "clear of its flat ends", "saturated"),
    "sigmoid": Activation(
        nn.Sigmoid, lambda output: (output - 0.5).abs() < 0.49, "clear of its flat ends", "saturated"
    ),
}
NO_ACTIVATION = Activation(nn.Identity, lambda output: output != 0, "not zero", "silent")
WEIGHTED: dict[str, Callable[..., nn.Module]] = {"dense": nn.Linear, "conv": nn.Conv2d}
POOLS: dict[str, Callable[..., nn.Module]] = {
    "max-pool": nn.MaxPool2d,
    "mean-pool": nn.AvgPool2d,
    "adaptive-max-pool": nn.AdaptiveMaxPool2d,
    "adaptive-mean-pool": nn.AdaptiveAvgPool2d,
}
MODULES: dict[str, Callable[..., nn.Module]] = {
    **WEIGHTED,
    **POOLS,
    **{name: activation.module for name, activation in ACTIVATIONS.items()},
    "flatten": nn.Flatten,
    "rescale": Rescale,
    "batch-norm": FixedNorm,
}


@dataclass(frozen=True)
class Layer:
    """A step with weights, together with the activation and pooling that follow it."""

    name: str  # conv1, conv2, hidden1, ..., output
    kind: str  # "dense" or "conv"
    units: int  # a convolution's units are its filters
    activation: Activation
    start: int  # the layer is steps[start:stop]
    stop: int


class Network(nn.Module):
    """Images in, one score for each class out. It is built empty: follow with `initialise` or `with_weights`."""

    def __init__(self, steps: list[Step], shape: Shape) -> None:
        super().__init__()
        self.steps, self.shape = steps, shape
        self.off: tuple[tuple[str, tuple[int, ...]], ...] = ()  # (layer, units): see `without`
        self.layers = {layer.name: layer for layer in _find_layers(steps)}
        names = {layer.start: layer.name for layer in self.layers.values()}
        with torch.device("meta"):  # no storage, and no draw from the random numbers that all threads share
            self.chain = [MODULES[step.kind](**step.settings) for step in steps]
        for place, module in enumerate(self.chain):
            self.add_module(names.get(place, f"step{place}"), module)

    def forward(self, images: Tensor) -> Tensor:
        return self.through(images, 0, len(self.chain))

    def through(self, x: Tensor, start: int, stop: int | None = None) -> Tensor:
        """Apply steps[start:stop]."""
        if start == 0:
            x = x.reshape(-1, *self.shape, 1).permute(0, 3, 1, 2)  # (n, 1, height, width), channels last for speed
        for module in self.chain[start:stop]:
            x = module(x)
        return x

    def activations(self, images: Tensor) -> dict[str, Tensor]:
        """What every layer passes on, by name. The last, "output", is the scores."""
        x, done, found = images, 0, {}
        for layer in self.layers.values():
            x = found[layer.name] = self.through(x, done, layer.stop)
            done = layer.stop
        return found

    @property
    def hidden(self) -> list[Layer]:
        return list(self.layers.values())[:-1]

    @property
    def first(self) -> Layer:
        return next(iter(self.layers.values()))

    @cached_property
    def field(self) -> Shape:
        """The pixels that one unit of the first layer sees: a filter's patch, or the image after any pooling."""
        if self.first.kind == "conv":
            x = self.weight(self.first.name)
        else:
            x = self.through(torch.zeros(self.shape), 0, [step.kind for step in self.steps].index("flatten"))
        return x.shape[2], x.shape[3]

    @property
    def sees_every_pixel(self) -> bool:
        """Whether the first layer has one weight for each pixel, and so no idea of which are neighbours."""
        return self.first.kind == "dense" and self.field == self.shape

    @cached_property
    def size(self) -> int:
        return sum(weights.numel() for weights in self.parameters())

    def weight(self, layer: str) -> Tensor:
        return self.get_parameter(f"{layer}.weight").detach()

    def snapshot(self) -> Weights:
        return {name: values.clone() for name, values in self.state_dict().items()}

    def with_weights(self, weights: Weights) -> "Network":
        """A network of the same build that holds these very tensors."""
        twin = Network(self.steps, self.shape)
        twin.load_state_dict(weights, assign=True)
        return twin

    def without(self, layer: str, units: tuple[int, ...]) -> "Network":
        """The same network, in which some units of one layer pass on zero."""
        twin, last = copy.copy(self), self.layers[layer].stop - 1
        twin.chain, twin.off = list(self.chain), (*self.off, (layer, units))
        twin.chain[last] = nn.Sequential(self.chain[last], SwitchOff(units))
        return twin

    def initialise(self, seed: int) -> "Network":
        """A network with the weights that PyTorch's own layers would draw after `manual_seed(seed)`."""
        generator = torch.Generator().manual_seed(seed)
        weights = {name: torch.empty(values.shape) for name, values in self.named_parameters()}
        for name in self.layers:
            weight = nn.init.kaiming_uniform_(weights[f"{name}.weight"], a=math.sqrt(5), generator=generator)
            bound = 1 / math.sqrt(weight[0].numel())
            nn.init.uniform_(weights[f"{name}.bias"], -bound, bound, generator=generator)
        return self.with_weights(weights)


def _find_layers(steps: list[Step]) -> Iterator[Layer]:
    starts = [place for place, step in enumerate(steps) if step.kind in WEIGHTED]
    counts = {"conv": 0, "hidden": 0}
    for start in starts:
        stop, activation = start + 1, NO_ACTIVATION
        for following in steps[stop:]:
            normalises_sums = following.kind == "batch-norm" and activation is NO_ACTIVATION
            if following.kind not in ACTIVATIONS | POOLS and not normalises_sums:
                break
            stop, activation = stop + 1, ACTIVATIONS.get(following.kind, activation)
        step = steps[start]
        stem, units = ("conv", "out_channels") if step.kind == "conv" else ("hidden", "out_features")
        counts[stem] += 1
        name, stop = ("output", len(steps)) if start == starts[-1] else (f"{stem}{counts[stem]}", stop)
        yield Layer(name, step.kind, step.settings[units], activation, start, stop)


def dense_steps(sizes: list[int], activation: str) -> list[Step]:
    """Dense layers from sizes[0] inputs to sizes[-1] scores."""
    steps = [Step("flatten")]
    for inputs, outputs in pairwise(sizes):
        steps += [Step("dense", {"in_features": inputs, "out_features": outputs}), Step(activation)]
    return steps[:-1]


def _linear(recipe: Recipe, shape: Shape, classes: int) -> list[Step]:
    return dense_steps([math.prod(shape), classes], recipe.activation)


def _mlp(recipe: Recipe, shape: Shape, classes: int) -> list[Step]:
    return dense_steps([math.prod(shape), *recipe.widths, classes], recipe.activation)


def _cnn(recipe: Recipe, shape: Shape, classes: int) -> list[Step]:
    size, padding = (5, 0) if min(shape) >= 16 else (3, 1)  # small images have no border to spare
    steps, channels, sides = [], 1, list(shape)
    for filters in recipe.filters:
        conv = {"in_channels": channels, "out_channels": filters, "kernel_size": size, "padding": padding}
        # Pooling first gives the same numbers as activating first, for a quarter of the activations.
        steps += [Step("conv", conv), Step("max-pool", {"kernel_size": 2}), Step(recipe.activation)]
        channels, sides = filters, [(side + 2 * padding - size + 1) // 2 for side in sides]
        if min(sides) < 1:
            raise UserError(f"Images of {shape[0]}×{shape[1]} are too small for {len(recipe.filters)} convolutions.")
    return steps + dense_steps([channels * math.prod(sides), *recipe.widths, classes], recipe.activation)


ARCHITECTURES = {"linear": _linear, "mlp": _mlp, "cnn": _cnn}


def steps_for(recipe: Recipe, shape: Shape, classes: int) -> list[Step]:
    """The recipe's architecture, for inputs of this shape."""
    if recipe.architecture not in ARCHITECTURES:
        raise UserError("This network was trained elsewhere, so it has no recipe to train from.")
    return ARCHITECTURES[recipe.architecture](recipe, shape, classes)

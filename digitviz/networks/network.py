"""Network: what every model here can do beside its own `forward`. It names its activations, and patches them."""

import copy
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from typing import Any

import torch
from torch import Tensor, nn

from digitviz.errors import UserError
from digitviz.networks.layers import OUTPUT, PIXELS, Layer
from digitviz.networks.structure import Structure, structure_of
from digitviz.networks.tracing import Call, Intercept, tensors_in
from digitviz.transforms import Shape

type Weights = dict[str, Tensor]
type Patch = Callable[[Tensor], Tensor]


class _Found(Exception):
    """Every wanted activation is known, so the rest of the pass can be left out."""


class Network(nn.Module):
    """Images in, one score for each class out."""

    shape: Shape
    blueprint: dict[str, Any]  # all that `build` needs beside the weights, as plain data
    off: tuple[tuple[str, tuple[int, ...]], ...] = ()  # (layer, units): see `without`
    _traced: tuple[list, Structure] | None = None

    def __call__(self, images: Tensor) -> Tensor:
        return self.values_at(images, OUTPUT) if self.off else super().__call__(self._batch(images))

    def _batch(self, images: Tensor) -> Tensor:
        height, width = self.shape
        if torch.get_default_dtype() != torch.float32:
            raise UserError(
                "digitviz computes in float32, so call torch.set_default_dtype(torch.float32) first. "
                "Your own model may stay in float64."
            )
        if images.shape[1:] not in ((height, width), (1, height, width), (height * width,)):
            raise UserError(f"This network takes images of shape (n, {height}, {width}), not {tuple(images.shape)}.")
        return images.reshape(-1, 1, height, width)

    def activations(
        self, images: Tensor, names: Iterable[str] | None = None, patches: Mapping[str, Patch] | None = None
    ) -> dict[str, Tensor]:
        """Values by name, as (n, units) or (n, units, height, width): by default, what each layer passes on.

        A name is "pixels", a layer's, or a stage's within a layer, such as "conv1.sum" or "conv1.pool".
        A patch is a function that takes the values of its name, and gives those that the pass goes on with.
        """
        wanted = [names] if isinstance(names, str) else [*(self.layers if names is None else names)]
        return self._pass(images, wanted, patches or {}, Call.run)

    def values_at(self, images: Tensor, name: str) -> Tensor:
        return self.activations(images, [name])[name]

    def call_at(self, name: str, images: Tensor) -> Call:
        """The torch call that gives a stage's values, with all that it is given."""
        calls: dict[tuple[str, int], Call] = {}
        self._pass(images, [name], {}, lambda call: calls.setdefault(call.key, call).run())
        return calls[self.structure.points[name].call]

    def resume_after(self, name: str, images: Tensor) -> tuple[Tensor, Patch]:
        """The values of a name, and a function from others in their place to the scores. It repeats no earlier work."""
        done: dict[tuple[str, int], Any] = {}

        def remember(call: Call) -> Any:
            return done.setdefault(call.key, call.run())

        def recall(call: Call) -> Any:
            return done[call.key] if call.key in done else call.run()

        values = self._pass(images, [name], {}, Call.run if self.structure.in_place else remember)[name]
        return values, lambda others: self._pass(images, [OUTPUT], {name: lambda _: others}, recall)[OUTPUT]

    def _pass(
        self, images: Tensor, names: list[str], patches: Mapping[str, Patch], run: Callable[[Call], Any]
    ) -> dict[str, Tensor]:
        structure, found = self.structure, {}
        points = structure.points
        if unknown := {*names, *patches} - {PIXELS, OUTPUT, *points}:
            raise UserError(
                f"There is no activation {min(unknown)!r}. There are: {PIXELS}, {', '.join(points)}, {OUTPUT}."
            )
        changes = [*((layer, _zeroing(units)) for layer, units in self.off), *patches.items()]
        watched = {points[name].call for name in (*names, *dict(changes)) if name in points}

        def arrive(here: list[str], values: Tensor) -> Tensor:
            for patch in (patch for name, patch in changes if name in here):
                shape, values = values.shape, patch(values)
                if values.shape != shape:
                    raise UserError(
                        f"A patch of {here[-1]} must keep the shape {tuple(shape)}, not {tuple(values.shape)}."
                    )
            found.update({name: values.clone() if structure.in_place else values for name in here if name in names})
            if len(found) == len({*names}):
                raise _Found
            return values

        def handle(call: Call) -> Any:
            result = run(call)
            if call.key not in watched:
                return result
            here = [name for name, point in points.items() if point.call == call.key]
            slot, axes, tensors = points[here[0]].slot, points[here[0]].axes, list(tensors_in(result))
            values = arrive(here, axes.read(tensors[slot]))
            if any(name in here for name, _ in changes):
                tensors[slot] = axes.write(values, tensors[slot])
            return tensors[0] if isinstance(result, Tensor) else tuple(tensors)

        with suppress(_Found):
            pixels = arrive([PIXELS], self._batch(images.clone() if PIXELS in patches else images))
            with Intercept(handle):
                scores = self.forward(pixels)
            arrive([OUTPUT], scores)
        return {name: found[name] for name in names}

    def without(self, layer: str, units: tuple[int, ...]) -> "Network":
        """The same network, in which some units of one layer pass on zero: an ablation."""
        if layer not in self.layers:
            raise UserError(f"There is no layer {layer!r}. There are: {', '.join(self.layers)}.")
        twin = copy.copy(self)
        twin.off = (*self.off, (layer, units))
        return twin

    def with_all_on(self, layer: str) -> "Network":
        """The same network, without the ablations of one layer."""
        twin = copy.copy(self)
        twin.off = tuple(each for each in self.off if each[0] != layer)
        return twin

    @property
    def structure(self) -> Structure:
        """It is found again whenever a layer is replaced, or a hook comes or goes."""
        parts = [(part, *part._forward_pre_hooks, *part._forward_hooks) for part in self.modules() if part is not self]
        if self._traced is None or self._traced[0] != parts:
            with torch.inference_mode(False), torch.enable_grad():
                self._traced = parts, structure_of(self.with_weights(self.snapshot()).eval(), self.shape)
        return self._traced[1]

    def __setattr__(self, name: str, value: Any) -> None:
        if isinstance(getattr(Network, name, None), property):
            raise UserError(f"Every network here has a `{name}` of its own, so give `self.{name}` another name.")
        super().__setattr__(name, value)

    @property
    def layers(self) -> dict[str, Layer]:
        return self.structure.layers

    @property
    def hidden(self) -> list[Layer]:
        return list(self.layers.values())[:-1]

    @property
    def first(self) -> Layer:
        return next(iter(self.layers.values()))

    @property
    def field(self) -> Shape | None:
        return self.structure.field

    @property
    def sees_every_pixel(self) -> bool:
        return self.structure.sees_every_pixel

    @property
    def size(self) -> int:
        return sum(weights.numel() for weights in self.parameters())

    @property
    def nbytes(self) -> int:
        return 4 * self.size

    def weight(self, layer: str) -> Tensor:
        return self.get_parameter(self.layers[layer].weights).detach()

    def snapshot(self) -> Weights:
        return {name: values.clone() for name, values in self.state_dict().items()}

    def with_weights(self, weights: Weights) -> "Network":
        """A network of the same build that holds these very tensors."""
        shared: dict[int, Any] = {id(thing): thing for thing in (self.blueprint, *self.parameters())}
        shared |= {id(self._traced[1]): self._traced[1]} if self._traced else {}
        twin = copy_of(self, shared)
        twin.load_state_dict(weights, assign=True)
        return twin


def copy_of[Module: nn.Module](module: Module, shared: dict[int, Any]) -> Module:
    """deepcopy refuses a tensor that autograd is following, such as an activation that a forward or a hook kept."""
    kept = [value for part in module.modules() for value in tensors_in(vars(part)) if not value.is_leaf]
    return copy.deepcopy(module, shared | {id(value): value.detach().clone() for value in kept})


def _zeroing(units: tuple[int, ...]) -> Patch:
    return lambda values: values.index_fill(1, torch.tensor(units), 0)

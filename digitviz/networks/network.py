"""Network: what every model here can do beside its own `forward`. It names its activations, and patches them."""

import copy
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from functools import cached_property
from typing import Any

import torch
from torch import Tensor, nn

from digitviz.errors import UserError
from digitviz.networks.layers import OUTPUT, PIXELS, Layer, Structure, structure_of
from digitviz.networks.tracing import Call, Intercept, tensors_in
from digitviz.transforms import Shape

Weights = dict[str, Tensor]
Patch = Callable[[Tensor], Tensor]


class _Found(Exception):
    """Every wanted activation is known, so the rest of the pass can be left out."""


class Network(nn.Module):
    """Images in, one score for each class out."""

    shape: Shape
    blueprint: dict[str, Any]  # all that `build` needs beside the weights, as plain data
    off: tuple[tuple[str, tuple[int, ...]], ...] = ()  # (layer, units): see `without`

    def __call__(self, images: Tensor) -> Tensor:
        return self.values_at(images, OUTPUT) if self.off else super().__call__(self._batch(images))

    def _batch(self, images: Tensor) -> Tensor:
        height, width = self.shape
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
        return self._pass(images, [*(self.layers if names is None else names)], patches or {}, Call.run)

    def values_at(self, images: Tensor, name: str) -> Tensor:
        return self.activations(images, [name])[name]

    def resume_after(self, name: str, images: Tensor) -> tuple[Tensor, Patch]:
        """The values of a name, and a function from others in their place to the scores. It repeats no earlier work."""
        done: dict[tuple[str, int], Any] = {}

        def remember(call: Call) -> Any:
            return done.setdefault((call.operation, call.number), call.run())

        def recall(call: Call) -> Any:
            return done[key] if (key := (call.operation, call.number)) in done else call.run()

        values = self._pass(images, [name], {}, Call.run if self.structure.in_place else remember)[name]
        return values, lambda others: self._pass(images, [OUTPUT], {name: lambda _: others.clone()}, recall)[OUTPUT]

    def _pass(
        self, images: Tensor, names: list[str], patches: Mapping[str, Patch], run: Callable[[Call], Any]
    ) -> dict[str, Tensor]:
        points, found = self.structure.points, {}
        if unknown := {*names, *patches} - {PIXELS, OUTPUT, *points}:
            raise UserError(
                f"There is no activation {min(unknown)!r}. There are: {PIXELS}, {', '.join(points)}, {OUTPUT}."
            )
        changes = [*((layer, _zeroing(units)) for layer, units in self.off), *patches.items()]
        watched = {points[name].call for name in (*names, *dict(changes)) if name in points}

        def arrive(here: list[str], values: Tensor) -> Tensor:
            for name, patch in changes:
                values = patch(values) if name in here else values
            found.update(
                {name: values.clone() if self.structure.in_place else values for name in here if name in names}
            )
            if len(found) == len({*names}):
                raise _Found
            return values

        def handle(call: Call) -> Any:
            result = run(call)
            if (key := (call.operation, call.number)) not in watched:
                return result
            here = [name for name, point in points.items() if point.call == key]
            point, tensors = points[here[0]], list(tensors_in(result))
            tensors[point.slot] = point.write(arrive(here, point.read(tensors[point.slot])), tensors[point.slot])
            return tensors[0] if isinstance(result, Tensor) else tuple(tensors)

        with suppress(_Found):
            pixels = arrive([PIXELS], self._batch(images))
            with Intercept(handle):
                scores = self.forward(pixels)
            arrive([OUTPUT], scores)
        return {name: found[name] for name in names}

    def without(self, layer: str, units: tuple[int, ...]) -> "Network":
        """The same network, in which some units of one layer pass on zero: an ablation."""
        twin = copy.copy(self)
        twin.structure, twin.off = self.structure, (*self.off, (layer, units))
        return twin

    @cached_property
    def structure(self) -> Structure:
        with torch.inference_mode(False):
            return structure_of(self.with_weights(self.state_dict()).eval(), self.shape)

    def __setattr__(self, name: str, value: Any) -> None:
        if isinstance(value, nn.Module):  # a layer is being replaced
            vars(self).pop("structure", None)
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

    def weight(self, layer: str) -> Tensor:
        return self.get_parameter(self.layers[layer].weights).detach()

    def snapshot(self) -> Weights:
        return {name: values.clone() for name, values in self.state_dict().items()}

    def with_weights(self, weights: Weights) -> "Network":
        """A network of the same build that holds these very tensors."""
        shared = self.blueprint, vars(self).get("structure"), *self.parameters()
        twin = copy.deepcopy(self, {id(thing): thing for thing in shared})
        twin.load_state_dict(weights, assign=True)
        return twin


def _zeroing(units: tuple[int, ...]) -> Patch:
    return lambda values: values.index_fill(1, torch.tensor(units), 0)

"""Follows one image through an ONNX graph, and writes down steps that do the same for each image of a batch.

With one image every shape is a constant, so whatever does not depend on the pixels is computed here, once.
"""

import math
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch.utils._pytree import tree_leaves, tree_map_only

from digitviz.importing.networks import limits
from digitviz.networks.graph_builder import Batch, Builder, Value

CONSTANTS = "values read or made in computing its constants"
ONE_IMAGE = "Export it with a batch of 1, or a dynamic one"
MOST_AXES = 8
MOST_NUMBERS = 64  # in a list of sizes, axes or pads


class Unsupported(Exception):
    """Its message ends the sentence "This file's Conv node ..."."""


@dataclass(frozen=True, eq=False)
class Traced:
    """A tensor that depends on the image. Its step holds the batch's images one after another, along axis 0."""

    step: Value
    held: Tensor  # what the step holds for one image, on the meta device
    shape: tuple[int, ...]  # what the file takes that to be: the same numbers, perhaps in another shape
    unbiased: "Unbiased | None" = None
    curve: tuple["Traced", Tensor] | None = None  # what it is a function of, and that function at some points

    @property
    def ndim(self) -> int:
        return len(self.shape)


class Unbiased(NamedTuple):
    """The sums of a layer that has no bias so far."""

    units: int
    run: int  # how many numbers in a row are one unit's
    with_bias: Callable[[Tensor], Traced]


Operand = Traced | Tensor
type Numbers = Operand | Sequence | None  # an attribute in older opsets, and an input in newer ones


class Tracer:
    def __init__(self, shape: tuple[int, int], batch: int | None, opset: int, trusted: bool) -> None:
        self.builder = Builder(shape)
        self.images = Traced(self.builder.images, torch.empty(1, 1, *shape, device="meta"), (1, 1, *shape))
        self.batch = batch  # its size, if the file fixes that
        self.batch_is_first = True  # until a node moves axis 0
        self.opset, self.trusted = opset, trusted
        self.spent = Counter[str]()

    def spend(self, what: str, count: int) -> None:
        """Count work that is about to be done against a browser's limit."""
        self.spent[what] += max(count, 0)
        if not self.trusted:
            limits.within(what, self.spent[what])

    def call(self, name: str, *args: Any, **settings: str) -> Any:
        """An ATen operation: computed now on constants, or else written down. Its size is known before either."""
        leaves = tree_leaves(args)
        self.spend("operations in its ONNX file", 1)
        self.spend(CONSTANTS, sum(_extent(each) for each in leaves if isinstance(each, Tensor)))
        result = aten(name)(*tree_map_only((Traced, Tensor, Batch), _on_meta, args), **settings)
        if not any(isinstance(each, Traced | Batch) for each in leaves):
            self.spend(CONSTANTS, _extent(result) * (max(args[0].shape[-1], 1) if name == "matmul" else 1))
            return aten(name)(*args, **settings)
        step = self.builder.call(name, *tree_map_only(Traced, lambda x: x.step, args), **settings)
        if isinstance(result, Tensor):
            return self.traced(step, result)
        return [self.traced(self.builder.call("getitem", step, which), each) for which, each in enumerate(result)]

    def traced(self, step: Value, held: Tensor) -> Traced:
        if not self.trusted:
            limits.within("values from one step for each image", held.numel())
        require(held.numel(), "leaves nothing of the image")
        return Traced(step, held, tuple(held.shape))

    def view(self, x: Operand, shape: Sequence[int]) -> Any:
        """The same numbers in another shape. That takes no step until one is needed."""
        shape = tuple(shape)
        require(len(shape) <= MOST_AXES, f"makes a tensor with more than {MOST_AXES} axes")
        require(math.prod(shape) == math.prod(x.shape), f"cannot give a tensor of {tuple(x.shape)} the shape {shape}")
        if shape == x.shape:
            return x
        return self.call("reshape", x, shape) if isinstance(x, Tensor) else Traced(x.step, x.held, shape, x.unbiased)

    def hold(self, x: Operand, shape: Sequence[int]) -> Traced:
        """A step that holds `x` in this shape for each image."""
        if isinstance(x, Tensor):
            raise Unsupported("is a layer whose input does not depend on the image")
        x = self.view(x, shape)
        return x if x.held.shape == x.shape else self.call("reshape", x, [Batch(shape[0]), *shape[1:]])

    def apply(self, name: str, *args: Any, axes: Sequence[int] = ()) -> Any:
        """An operation that broadcasts its operands, works along these axes (counted from the end), and drops none."""
        operands = [each for each in tree_leaves(args) if isinstance(each, Operand)]
        if all(isinstance(each, Tensor) for each in operands):
            return self.call(name, *args)
        if len(operands) == 1 and not axes:  # any shape will do
            return self.view(self.call(name, *args), operands[0].shape)
        ndim = max(each.ndim for each in operands)
        if -ndim in axes:
            self.use_first_axis()
        # An axis 0 of length 1 can hold the batch. Otherwise the batch gets an axis of its own.
        spare = ndim and -ndim not in axes and all(each.ndim < ndim or each.shape[0] == 1 for each in operands)
        held = ndim if spare else ndim + 1
        result = self.call(name, *tree_map_only(Traced, lambda x: self.hold(x, (1,) * (held - x.ndim) + x.shape), args))
        return self.view(result, result.shape[held - ndim :])

    def declared(self, x: Operand) -> list[int]:
        """The shape with the file's own batch in it."""
        if isinstance(x, Traced) and x.ndim:
            return [x.shape[0] * (self.batch or 1), *x.shape[1:]]
        return list(x.shape)

    def move_first_axis(self) -> None:
        require(self.batch in (None, 1), f"moves the axis of a fixed batch of {self.batch}. {ONE_IMAGE}")
        self.batch_is_first = False

    def use_first_axis(self) -> None:
        alone = self.batch == 1 or not self.batch_is_first
        require(alone, "works across the batch, so that one image's answer would depend on the others")


def aten(name: str) -> Callable[..., Any]:
    packet, _, overload = name.partition(".")
    return getattr(getattr(torch.ops.aten, packet), overload or "default")


def _extent(x: Tensor) -> int:
    """Its count of values, except that an empty axis hides no long one."""
    return math.prod(max(size, 1) for size in x.shape)


def _on_meta(x: Operand | Batch) -> Tensor | int:
    if isinstance(x, Batch):
        return x.k
    return x.held if isinstance(x, Traced) else x.detach().to("meta")


def require(condition: object, otherwise: str) -> None:
    if not condition:
        raise Unsupported(otherwise)


def only(attribute: str, value: Any, *honoured: Any) -> None:
    require(value in honoured, f"has {attribute}={str(value)[:60]}, which digitviz does not support")


def constant(x: Operand) -> Tensor:
    if isinstance(x, Traced):
        raise Unsupported("takes weights or settings that depend on the image")
    return x


def learned(x: Operand) -> Tensor:
    """A constant that counts among the network's parameters."""
    return constant(x).detach().requires_grad_()


def numbers(x: Numbers) -> list:
    count = math.prod(x.shape) if isinstance(x, Operand) else len(x or ())
    require(count <= MOST_NUMBERS, f"has a list of more than {MOST_NUMBERS} numbers")
    return constant(x).flatten().tolist() if isinstance(x, Operand) else list(x or ())


def from_end(axis: int, x: Operand) -> int:
    """An axis as a negative number, which stays right when an axis for the batch is put in front."""
    require(-x.ndim <= axis < x.ndim, f"names axis {axis} of a tensor with {x.ndim} axes")
    return axis % x.ndim - x.ndim

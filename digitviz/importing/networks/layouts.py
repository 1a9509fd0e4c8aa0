"""A layout is bare layers together with all that their file leaves out: padding, pooling, activations and scaling."""

import math
from collections.abc import Iterator
from dataclasses import replace
from itertools import product
from typing import NamedTuple

import torch
from torch import Tensor, nn

from digitviz.importing.networks.bare import BareLayer, Layers
from digitviz.importing.networks.scaling import Scaling
from digitviz.networks.graph import Graph
from digitviz.networks.graph_builder import Builder, Value
from digitviz.transforms import Shape

LENET_SIDE = 32  # LeNet takes 32×32, so MNIST is often padded or resized for it
MAX_POOL, MEAN_POOL, STRIDE, NO_POOL = "2×2 max-pooling", "2×2 mean-pooling", "a stride of 2", "no pooling"
USUAL_ORDER = ("batch-norm", "activation", "pooling")


class Geometry(NamedTuple):
    """The choices that decide the size of each convolution's maps."""

    enlarged: str = ""  # "padded" or "resized", if the images were brought to LENET_SIDE
    padded: tuple[bool, ...] = ()  # for each convolution
    pooling: tuple[str, ...] = ()  # likewise
    global_mean: bool = False  # whether the last maps are averaged, rather than flattened


class Layout(NamedTuple):
    layers: Layers
    geometry: Geometry = Geometry()
    activations: tuple[str, str] = ("relu", "relu")  # after convolutions, and after dense layers; may be "identity"
    order: tuple[str, ...] = USUAL_ORDER  # of what follows each hidden layer
    scaling: Scaling = Scaling()
    outputs: tuple[int, ...] = ()  # each class's output, if they are not in the data's order


def geometries(layers: Layers, shape: Shape) -> Iterator[Geometry]:
    """The usual geometries that leave as many values as the first dense layer takes, the commonest first."""
    count = sum(layer.is_conv for layer in layers)
    enlargements = ("", "padded", "resized") if count and 24 <= min(shape) <= max(shape) < LENET_SIDE else ("",)
    paddings = [tuple(place < padded for place in range(count)) for padded in (count, 0, 1, count - 1)]
    poolings = [each for kind in (MAX_POOL, STRIDE, MEAN_POOL) for each in product((NO_POOL, kind), repeat=count)]
    choices = product((False, True), enlargements, dict.fromkeys(poolings), dict.fromkeys(paddings))
    for global_mean, enlarged, pooling, padded in choices:
        geometry = Geometry(enlarged, padded, pooling, global_mean)
        if _fits(layers, geometry, shape):
            yield geometry


def with_one_other_pool(geometry: Geometry) -> Iterator[Geometry]:
    """Max-pooling and mean-pooling give maps of one size, so either may stand in the other's place."""
    pooling, other = geometry.pooling, {MAX_POOL: MEAN_POOL, MEAN_POOL: MAX_POOL}
    for place, kind in enumerate(pooling):
        if kind in other:
            yield geometry._replace(pooling=(*pooling[:place], other[kind], *pooling[place + 1 :]))


def _fits(layers: Layers, geometry: Geometry, shape: Shape) -> bool:
    channels, sides = 1, [LENET_SIDE, LENET_SIDE] if geometry.enlarged else list(shape)
    for layer, padded, pooling in zip(layers, geometry.padded, geometry.pooling, strict=False):
        if layer.transposed and padded and pooling == STRIDE:  # Keras pads these on one side only
            return False
        sizes = zip(sides, _padding(layer, padded), layer.weight.shape[2:], strict=True)
        channels, sides = len(layer.weight), [side + 2 * padding - size + 1 for side, padding, size in sizes]
        if pooling != NO_POOL:
            sides = [math.ceil(side / 2) if pooling == STRIDE else side // 2 for side in sides]
        if min(sides) < 1:
            return False
    inputs = layers[len(geometry.padded)].weight.shape[1]
    if geometry.global_mean:
        return inputs == channels and bool(geometry.padded) and max(sides) > 1
    return inputs == channels * math.prod(sides)


def _padding(layer: BareLayer, padded: bool) -> list[int]:
    return [(size - 1) // 2 if padded else 0 for size in layer.weight.shape[2:]]


def build(layout: Layout, shape: Shape) -> Graph:
    b, geometry = Builder(shape), layout.geometry
    convs = [layer for layer in layout.layers if layer.is_conv]
    x = b.images
    if geometry.enlarged == "resized":
        x = b.call("upsample_bilinear2d.vec", x, [LENET_SIDE, LENET_SIDE], False, None)
    if geometry.enlarged == "padded":  # with blank pixels, which scaling has turned into its offset
        rows, columns = (LENET_SIDE - side for side in shape)
        margins = [columns // 2, columns - columns // 2, rows // 2, rows - rows // 2]
        x = b.call("pad", x, margins, "constant", layout.scaling.offset)
    for layer, padded, pooling in zip(convs, geometry.padded, geometry.pooling, strict=True):
        x = b.conv(x, layer.weight, layer.bias, stride=2 if pooling == STRIDE else 1, padding=_padding(layer, padded))
        x = _after(b, x, layer, layout.activations[0], pooling, layout.order)
    if geometry.global_mean:
        x = b.call("adaptive_avg_pool2d", x, [1, 1])
    x = b.call("flatten.using_ints", x, 1)
    first, *rest = layout.layers[len(convs) :]
    if convs and first.transposed:  # Keras flattens with the channels last
        first = replace(first, weight=first.weight.unflatten(1, (-1, len(convs[-1].weight))).transpose(1, 2).flatten(1))
    *hidden, last = first, *rest
    for layer in hidden:
        x = _after(b, b.dense(x, layer.weight, layer.bias), layer, layout.activations[1], NO_POOL, layout.order)
    x = b.dense(x, *(_for_each_class(part, layout.outputs) for part in (last.weight, last.bias) if part is not None))
    return b.finish(x).rescaled(layout.scaling.scale, layout.scaling.offset)


def _for_each_class(values: Tensor, outputs: tuple[int, ...]) -> Tensor:
    if len(values) == 1:  # one output z for two classes: −z/2 and z/2 give the same probabilities through softmax
        values = torch.cat([-values, values]) / 2
    return values[list(outputs)] if outputs else values


def _after(b: Builder, x: Value, layer: BareLayer, activation: str, pooling: str, order: tuple[str, ...]) -> Value:
    for step in order:
        if step == "batch-norm" and layer.norm:
            learned, statistics = map(nn.Parameter, layer.norm[:2]), layer.norm[2:]
            x = b.call("batch_norm", x, *learned, *statistics, False, 0.1, 1e-5, False)  # in evaluation mode
        if step == "activation" and activation != "identity":
            name, *slope = activation.split()
            x = b.call(name.replace("-", "_"), x, *map(float, slope))
        if step == "pooling" and pooling in (MAX_POOL, MEAN_POOL):
            x = b.call("max_pool2d" if pooling == MAX_POOL else "avg_pool2d", x, [2, 2])
    return x


def describe(layout: Layout) -> str:
    """What a layout assumes, as a list in words."""
    geometry, parts = layout.geometry, [str(layout.scaling)]
    if geometry.enlarged:
        parts.append(f"images {geometry.enlarged} to {LENET_SIDE}×{LENET_SIDE}")
    for place, layer in enumerate(layout.layers[:-1]):
        steps = {"batch-norm": "batch-norm" if layer.norm else "", "activation": layout.activations[1], "pooling": ""}
        name = f"layer {layer.name[-40:]}"
        if layer.is_conv:
            steps |= {"activation": layout.activations[0], "pooling": geometry.pooling[place]}
            name += " (padded)" if geometry.padded[place] else " (not padded)"
        parts.append(f"{name} with {', '.join(steps[step] for step in layout.order if steps[step])}")
        if geometry.global_mean and place == len(geometry.padded) - 1:
            parts.append("a global mean")
    if layout.outputs:
        parts.append(f"the classes at outputs {', '.join(map(str, layout.outputs))}")
    return "; ".join(parts).replace("identity", "no activation")

"""A module's layers, found by watching what it does to a few images."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace

import torch
from torch import Tensor, nn

from digitviz.errors import UserError
from digitviz.networks.activations import NO_ACTIVATION, Activation, activation_of
from digitviz.networks.tracing import Node, tensors_in, trace
from digitviz.transforms import Shape

PIXELS, OUTPUT = "pixels", "output"

RECURRENT = {"lstm", "gru", "rnn_tanh", "rnn_relu"}
POOLS = {f"{size}{kind}_pool{axes}d" for size in ("", "adaptive_") for kind in ("max", "avg") for axes in (1, 2)}
_KINDS = {"linear": "dense", "conv2d": "conv", "conv_transpose2d": "conv", "conv1d": "sequence"}
_KINDS |= {f"{name}{ending}": "recurrent" for name in RECURRENT for ending in ("", "_cell")}
_ARITHMETIC = {"add", "sub", "mul", "div"}
_NORMS = {"batch_norm", "layer_norm", "group_norm", "instance_norm", "rms_norm", *_ARITHMETIC}
_LINEAR = {
    *("reshape", "view", "flatten", "squeeze", "unsqueeze", "permute", "transpose", "select", "slice", "getitem"),
    *("linear", "conv2d", "batch_norm", "mean", "sum", "avg_pool2d", "adaptive_avg_pool2d", *_ARITHMETIC),
}


@dataclass(frozen=True)
class Point:
    """Where in a forward pass some values are, and how they lie in their tensor."""

    call: tuple[str, int]  # such as ("relu", 0), the first ReLU
    slot: int
    axes: tuple[int, int]  # of the images, and of the units

    def read(self, tensor: Tensor) -> Tensor:
        """The tensor as (n, units) or (n, units, height, width). A sequence becomes a map of one row."""
        values = tensor.movedim(self.axes, (0, 1))
        return values if values.ndim in (2, 4) else values.flatten(2).unsqueeze(2)

    def write(self, values: Tensor, like: Tensor) -> Tensor:
        """The inverse of `read`."""
        return values.reshape(like.movedim(self.axes, (0, 1)).shape).movedim((0, 1), self.axes)


@dataclass(frozen=True)
class Layer:
    """An operation with weights, together with the norm, skip connection, activation and pooling that follow it."""

    name: str
    kind: str  # dense, conv, sequence, recurrent; or other, for scores that come from none of those
    units: int  # a convolution's units are its filters
    activation: Activation = NO_ACTIVATION
    weights: str = ""  # their name in the state dict
    parameters: int = 0
    has_maps: bool = False  # whether a unit has a value at each of many positions
    feeds_scores: bool = False  # whether the scores are just a dense layer of this one


@dataclass(frozen=True)
class Structure:
    layers: dict[str, Layer]
    points: dict[str, Point]
    field: Shape | None  # the pixels that one unit of the first layer sees, if its weights make a picture
    sees_every_pixel: bool  # whether the image meets only a dense layer, which has no idea of neighbours
    ends_linearly: bool  # whether the scores are a weighted sum of the last hidden layer, or of the pixels if none
    is_chain: bool  # whether nothing ever branches
    in_place: bool  # whether some call overwrites a tensor


def structure_of(model: nn.Module, shape: Shape) -> Structure:
    dtype = next(model.parameters(), torch.empty(0)).dtype
    images = torch.rand(3, 1, *shape, generator=torch.Generator().manual_seed(0), dtype=dtype)
    nodes, larger = trace(model.forward, images[:2].clone()), trace(model.forward, images)
    image_axes = {node: _image_axis(node.tensor, other.tensor) for node, other in zip(nodes, larger, strict=False)}
    weights: dict[Tensor, str] = {tensor: name for name, tensor in model.named_parameters()}
    found, points = {}, {}
    for name, start in _named_starts(nodes, weights).items():
        if (axis := image_axes[start]) is None:  # its images are mixed with its positions
            continue
        axes = axis, 1 if "conv" in start.call.operation else start.tensor.ndim - 1
        stages = list(_stages(start, axes, nodes))
        found[name] = _layer(name, stages, axes[1], weights), start, stages[-1][1]
        for label, node in [*((f"{name}.{stage}", node) for stage, node in stages), (name, stages[-1][1])]:
            points[label] = Point((node.call.operation, node.call.number), node.slot, axes)
    if not found:
        raise UserError("This network has no linear, convolutional or recurrent layer, so there is nothing to show.")

    first = next(iter(found.values()))[1]
    output, output_start, _ = found.pop(OUTPUT, (Layer(OUTPUT, "other", nodes[-1].tensor.shape[1]), None, None))
    points.pop(OUTPUT, None)
    layers = {
        name: replace(layer, feeds_scores=output.kind == "dense" and end.readers == [output_start] == nodes[-1:])
        for name, (layer, _, end) in found.items()
    }
    last = [nodes[0], *(end for _, _, end in found.values())][-1]
    seen = _image_seen_by(first, nodes)
    return Structure(
        layers=layers | {OUTPUT: output},
        points=points,
        field=_field(first, seen),
        sees_every_pixel=seen is nodes[0] and all(len(node.readers) == 1 for node in nodes[: nodes.index(first)]),
        ends_linearly=all(map(_is_linear, nodes[nodes.index(last) + 1 :])),
        is_chain=all(len(node.inputs) <= 1 for node in nodes),
        in_place=any(node.in_place for node in nodes),
    )


def _image_axis(of_two: Tensor, of_three: Tensor) -> int | None:
    sizes = list(zip(of_two.shape, of_three.shape, strict=True))
    return sizes.index((2, 3)) if (2, 3) in sizes else None


def _own_weights(node: Node, weights: dict[Tensor, str]) -> list[Tensor]:
    return [tensor for tensor in tensors_in((node.call.args, node.call.kwargs)) if tensor in weights]


def _units_axis_size(node: Node) -> int:
    return node.tensor.shape[1 if "conv" in node.call.operation else -1]


def _named_starts(nodes: list[Node], weights: dict[Tensor, str]) -> dict[str, Node]:
    """The nodes that apply weights, by their modules' names. Weights that are used again count where last used."""
    starts: dict[Tensor, Node] = {}
    for node in nodes:
        own = _own_weights(node, weights)
        if node.call.operation in _KINDS and own and (own[0] not in starts or starts[own[0]].call is not node.call):
            starts[own[0]] = node
    named, counts = {}, Counter[str]()
    for tensor, node in sorted(starts.items(), key=lambda item: nodes.index(item[1])):
        kind = _KINDS[node.call.operation]
        counts[kind] += 1
        module = weights[tensor].rpartition(".")[0]
        named[module if module not in ("", OUTPUT) else f"{kind}{counts[kind]}"] = node
    if named and _units_axis_size([*named.values()][-1]) == nodes[-1].tensor.shape[1]:
        named[OUTPUT] = named.popitem()[1]
    return named


def _stages(node: Node, axes: tuple[int, int], nodes: list[Node]) -> Iterator[tuple[str, Node]]:
    """The weighted sums, then each thing that is done to them for as long as every unit stays itself."""
    yield "sum", node
    activated = False
    while len(node.readers) == 1:
        following, operation = node.readers[0], node.readers[0].call.operation
        before, after = node.tensor.shape, following.tensor.shape
        if len(before) != len(after) or any(before[axis] != after[axis] for axis in axes):
            return
        if len(following.inputs) > 1:  # where two paths meet, the later one goes on
            if operation != "add" or activated or node is not max(following.inputs, key=nodes.index):
                return
            yield "skip", following
        elif activation_of(operation):
            activated = True
            yield "activation", following
        elif operation in POOLS:
            yield "pool", following
        elif operation in _NORMS and not activated:
            yield "norm", following
        else:
            return
        node = following


def _layer(name: str, stages: list[tuple[str, Node]], units_axis: int, weights: dict[Tensor, str]) -> Layer:
    start, kind = stages[0][1], _KINDS[stages[0][1].call.operation]
    activations = [activation_of(node.call.operation) for stage, node in stages if stage == "activation"]
    own = [tensor for _, node in stages for tensor in _own_weights(node, weights)]
    return Layer(
        name,
        "sequence" if kind == "dense" and start.tensor.ndim > 2 else kind,
        start.tensor.shape[units_axis],
        [NO_ACTIVATION, *filter(None, activations)][-1],
        weights[own[0]],
        sum(tensor.numel() for tensor in own),
        has_maps=start.tensor.ndim > 2 and name != OUTPUT,
    )


def _image_seen_by(first: Node, nodes: list[Node]) -> Node | None:
    """The earliest picture whose pixels rise and fall just as a dense first layer's inputs do."""
    inputs = first.inputs[0].tensor
    if first.call.operation != "linear" or inputs.ndim != 2:
        return None
    pictures = [node for node in nodes[: nodes.index(first)] if node.tensor.ndim == 4 and node.tensor.shape[1] == 1]
    rising = inputs[0] > inputs[1]
    return next((node for node in pictures if torch.equal((node.tensor[0] > node.tensor[1]).flatten(), rising)), None)


def _field(first: Node, seen: Node | None) -> Shape | None:
    filters = first.call.argument(1, "weight") if first.call.operation == "conv2d" else None
    picture = seen.tensor if seen else filters
    return (picture.shape[2], picture.shape[3]) if picture is not None and picture.shape[1] == 1 else None


def _is_linear(node: Node) -> bool:
    divides_by_it = node.call.operation == "div" and node.call.args[0] is not node.inputs[0].tensor
    return node.call.operation in _LINEAR and len(node.inputs) == 1 and not divides_by_it

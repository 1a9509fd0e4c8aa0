"""How a module is put together, found by watching what it does to a few images."""

from collections import Counter
from dataclasses import dataclass, replace

import torch
from torch import nn

from digitviz.errors import UserError
from digitviz.networks.layers import ARITHMETIC, OUTPUT, Layer, find_layers
from digitviz.networks.points import Point
from digitviz.networks.tracing import Node, trace
from digitviz.transforms import Shape

_LINEAR = {
    *("reshape", "view", "flatten", "squeeze", "unsqueeze", "permute", "transpose", "select", "slice", "getitem"),
    *("linear", "conv2d", "batch_norm", "mean", "sum", "avg_pool2d", "adaptive_avg_pool2d", *ARITHMETIC),
}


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
    nodes, with_three = trace(model.forward, images[:2].clone()), trace(model.forward, images)
    found = find_layers(nodes, with_three, {tensor: name for name, tensor in model.named_parameters()})
    if not found:
        raise UserError(
            "digitviz finds no Linear, Conv or recurrent layer in this network, so there is nothing to show."
        )
    hidden = [each for each in found if each.layer.name != OUTPUT]
    output = found[-1].layer if found[-1].layer.name == OUTPUT else Layer(OUTPUT, "other", nodes[-1].tensor.shape[1])

    layers: dict[str, Layer] = {}
    points: dict[str, Point] = {}
    for each in found:
        stages, uses = dict[str, Node](), Counter[str]()
        for stage, node in each.stages:  # a second pool is "pool2"
            uses[stage] += 1
            stages[f"{each.layer.name}.{stage}{uses[stage] if uses[stage] > 1 else ''}"] = node
        if each in hidden:
            feeds_scores = output.kind == "dense" and each.end.readers == [found[-1].start] == nodes[-1:]
            layers[each.layer.name] = replace(each.layer, feeds_scores=feeds_scores and each.end.tensor.ndim == 2)
            stages[each.layer.name] = each.end
        points |= {name: Point(node.call.key, node.slot, each.axes) for name, node in stages.items()}

    first, last = found[0].start, hidden[-1].end if hidden else nodes[0]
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

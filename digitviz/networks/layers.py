"""A module's layers, found in the trace of a forward pass."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace

from torch import Tensor

from digitviz.networks.activations import NO_ACTIVATION, Activation, activation_of
from digitviz.networks.points import RECURRENT, Axes, axes_of
from digitviz.networks.tracing import Node, tensors_in

PIXELS, OUTPUT = "pixels", "output"

POOLS = {f"{size}{kind}_pool{axes}d" for size in ("", "adaptive_") for kind in ("max", "avg") for axes in (1, 2)}
ARITHMETIC = {"add", "sub", "mul", "div"}
_NORMS = {"batch_norm", "layer_norm", "group_norm", "instance_norm", "rms_norm", *ARITHMETIC}
_KINDS = {"linear": "dense", "conv2d": "conv", "conv_transpose2d": "conv", "conv1d": "sequence"}
_KINDS |= {f"{name}{ending}": "recurrent" for name in RECURRENT for ending in ("", "_cell")}


@dataclass(frozen=True)
class Layer:
    """An operation with weights, together with the norm, skip connection, activation and pooling that follow it."""

    name: str
    kind: str  # dense, conv, sequence, recurrent; or other, for scores that come from none of those
    units: int  # a convolution's units are its filters
    activation: Activation = NO_ACTIVATION
    weights: str = ""  # their name in the state dict
    parameters: int = 0  # that no earlier layer has used
    has_maps: bool = False  # whether a unit has a value at each of many positions
    feeds_scores: bool = False  # whether the scores are just a dense layer of this one


@dataclass
class Traced:
    """A layer with its nodes: its weighted sums, then each thing that is done to them."""

    layer: Layer
    stages: list[tuple[str, Node]]
    axes: Axes

    @property
    def start(self) -> Node:
        return self.stages[0][1]

    @property
    def end(self) -> Node:
        return self.stages[-1][1]


def find_layers(nodes: list[Node], with_three: list[Node], names: dict[Tensor, str]) -> list[Traced]:
    """In the order in which they end. A layer is named after its module, and a third use of `fc` is `fc-3`."""
    found: list[Traced] = []
    uses, kinds, counted = Counter[str](), Counter[str](), set[Tensor]()
    for node, other in zip(nodes, with_three, strict=True):
        kind = _KINDS.get(node.call.operation)
        is_new_call = not found or found[-1].start.call is not node.call
        if not (kind and is_new_call and _parameters(node, names) and (axes := axes_of(node, other.tensor))):
            continue
        stages, values = list(_stages(node, axes)), axes.read(node.tensor)
        own = [tensor for _, each in stages for tensor in _parameters(each, names)]
        weights, module = names[own[0]], names[own[0]].rpartition(".")[0]
        uses[weights] += 1
        kinds[kind] += uses[weights] == 1
        name = module if module not in ("", OUTPUT) else f"{kind}{kinds[kind]}"
        activations = filter(None, (activation_of(each.call.operation) for _, each in stages))
        layer = Layer(
            name if uses[weights] == 1 else f"{name}-{uses[weights]}",
            "sequence" if kind == "dense" and values.ndim > 2 else kind,
            values.shape[1],
            [NO_ACTIVATION, *activations][-1],
            weights,
            sum(tensor.numel() for tensor in set(own) - counted),
            has_maps=values.ndim > 2,
        )
        counted.update(own)
        found.append(Traced(layer, stages, axes))
    found.sort(key=lambda each: nodes.index(each.end))
    if found and found[-1].layer.units == nodes[-1].tensor.shape[1]:
        found[-1].layer = replace(found[-1].layer, name=OUTPUT, has_maps=False)
    return found


def _parameters(node: Node, names: dict[Tensor, str]) -> list[Tensor]:
    return [tensor for tensor in tensors_in((node.call.args, node.call.kwargs)) if tensor in names]


def _stages(node: Node, axes: Axes) -> Iterator[tuple[str, Node]]:
    """A layer goes on for as long as every unit stays itself."""
    yield "sum", node
    activated = False
    while len(node.readers) == 1:
        following, operation = node.readers[0], node.readers[0].call.operation
        before, after = node.tensor.shape, following.tensor.shape
        if len(before) != len(after) or any(before[axis] != after[axis] for axis in (axes.images, axes.units)):
            return
        if len(following.inputs) > 1:  # where two paths meet, the longer one goes on
            if operation != "add" or activated or node is not max(following.inputs, key=lambda each: each.depth):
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

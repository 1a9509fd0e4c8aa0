"""How large a network a browser may bring. A small file can describe a vast computation, so both are bounded."""

import math
from collections.abc import Iterator

import torch
from torch import Tensor, nn

from digitviz.errors import UserError
from digitviz.networks import Network

BROWSER_BYTES = 8 << 20
TRUSTED_BYTES = 16 << 30

BROWSER_LIMITS = {
    "arrays": 200,
    "steps": 64,
    "parameters": 2_000_000,
    "units in a layer": 1024,
    "pixels in the side of its frame": 48,
    "values from one step for each image": 40_000,
    "values from all steps for each image": 150_000,
    "values under one layer's filters for each image": 200_000,
    "operations for each image": 15_000_000,
}
NO_LIMIT = "The command `digitviz add-network` has no such limit."


def within(what: str, count: int) -> None:
    if count > BROWSER_LIMITS[what]:
        raise UserError(
            f"This network has {count:,} {what}, and a browser may bring {BROWSER_LIMITS[what]:,}. {NO_LIMIT}"
        )


def check(model: Network) -> None:
    """Refuse a network that is too large, without running it on a single image."""
    within("steps", len(model.steps))
    within("parameters", model.size)
    within("units in a layer", max(layer.units for layer in model.layers.values()))
    values = operations = 0
    for module, inputs, outputs in dry_run(model):
        count, reads = math.prod(outputs.shape[1:]), _reads(module, inputs)
        within("values from one step for each image", count)
        if isinstance(module, nn.Conv2d):  # some processors copy out every patch that a filter sees
            within(
                "values under one layer's filters for each image", count // module.out_channels * reads * module.groups
            )
        values, operations = values + count, operations + count * reads
    within("values from all steps for each image", values)
    within("operations for each image", operations)


@torch.no_grad()
def dry_run(model: Network) -> Iterator[tuple[nn.Module, Tensor, Tensor]]:
    """Every step with its input and output for a batch of no images: all the shapes, and none of the cost."""
    outputs = torch.empty(0, 1, *model.shape)
    for module in model.chain:
        inputs, outputs = outputs, module(outputs)
        yield module, inputs, outputs


def _reads(module: nn.Module, inputs: Tensor) -> int:
    """How many inputs go into one output, at most."""
    if isinstance(module, nn.Linear | nn.Conv2d):
        return module.weight[0].numel()
    if isinstance(module, nn.MaxPool2d | nn.AvgPool2d):
        return int(torch.tensor(module.kernel_size).expand(2).prod())
    if isinstance(module, nn.AdaptiveMaxPool2d | nn.AdaptiveAvgPool2d):
        return math.prod(inputs.shape[2:])
    return 1

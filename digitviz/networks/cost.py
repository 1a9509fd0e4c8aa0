"""What a forward pass costs."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor

from digitviz.networks.layers import POOLS
from digitviz.networks.network import Network
from digitviz.networks.points import RECURRENT
from digitviz.networks.tracing import Call, Intercept, tensors_in


@dataclass
class Cost:
    """Of a whole batch."""

    steps: int = 0  # a recurrent layer takes one for each position
    multiply_adds: int = 0  # with weights
    operations: int = 0  # of every kind
    values: int = 0
    largest_step: int = 0  # in values
    largest_patches: int = 0  # values under one layer's filters, which some processors copy out


@torch.no_grad()
def cost_of(model: Network, images: Tensor, check: Callable[[Cost], None] = lambda cost: None) -> Cost:
    """`check` sees the cost as it grows, and may stop the pass by raising. On the meta device nothing is computed."""
    cost = Cost()

    def add(call: Call) -> Any:
        inputs = list(tensors_in((call.args, call.kwargs)))
        if call.operation in RECURRENT:
            batch_first = call.argument(8, "batch_first")
            cost.steps += inputs[0].shape[int(batch_first)] * call.argument(4, "num_layers")
            check(cost)
        result = call.run()
        if not (results := list(tensors_in(result))):
            return result
        count = sum(tensor.numel() for tensor in results)
        products = _products(call, inputs, results[0])
        cost.steps += len(results)
        cost.multiply_adds += products
        cost.operations += products or _other_operations(call, inputs, count)
        cost.largest_step = max(cost.largest_step, count)
        cost.values += 0 if results[0]._is_view() else count
        if call.operation in ("conv1d", "conv2d"):
            groups = inputs[0].shape[1] // call.argument(1, "weight").shape[1]
            cost.largest_patches = max(cost.largest_patches, products // results[0].shape[1] * groups)
        check(cost)
        return result

    with Intercept(add):
        model.forward(images)
    return cost


def _products(call: Call, inputs: list[Tensor], result: Tensor) -> int:
    if call.operation in ("linear", "conv1d", "conv2d"):
        return result.numel() * math.prod(call.argument(1, "weight").shape[1:])
    if call.operation in ("matmul", "bmm", "mm"):
        return result.numel() * call.argument(0, "self").shape[-1]
    if call.operation == "scaled_dot_product_attention":
        keys = call.argument(1, "key")
        return math.prod(result.shape[:-1]) * keys.shape[-2] * (keys.shape[-1] + result.shape[-1])
    if call.operation in RECURRENT:
        return math.prod(result.shape[:-1]) * sum(weights.numel() for weights in call.argument(2, "params"))
    return 0


def _other_operations(call: Call, inputs: list[Tensor], count: int) -> int:
    if call.operation not in POOLS:
        return max([count, *(tensor.numel() for tensor in inputs)])
    if call.operation.startswith("adaptive"):
        return count * math.prod(inputs[0].shape[2:])
    window = call.argument(1, "kernel_size")
    sides = [window] if isinstance(window, int) else window
    return count * sides[0] * sides[-1]

"""Where in a forward pass a layer's values are, and how its images and units lie in their tensor."""

from dataclasses import dataclass

import torch
from torch import Tensor

from digitviz.networks.tracing import Node

RECURRENT = {"lstm", "gru", "rnn_tanh", "rnn_relu"}


@dataclass(frozen=True)
class Axes:
    images: int
    units: int
    split: tuple[int, ...] = ()  # if the images share their axis with k positions: (-1, k) or (k, -1)
    directions: int = 0  # for a recurrent module's final states, whose last rows are its top layer's

    def read(self, tensor: Tensor) -> Tensor:
        """The tensor as (n, units) or (n, units, height, width). A sequence becomes a map of one row."""
        values = self._view(tensor).flatten(1) if self.directions else self._view(tensor)
        return values if values.ndim in (2, 4) else values.flatten(2).unsqueeze(2)

    def write(self, values: Tensor, tensor: Tensor) -> Tensor:
        """A copy of the tensor, from which `read` would give these values. No gradient goes to what they replace."""
        copy = tensor.clone() if self.directions else torch.empty_like(tensor)
        self._view(copy).copy_(values.reshape(self._view(copy).shape))
        return copy

    def _view(self, tensor: Tensor) -> Tensor:
        if self.directions:
            return tensor[-self.directions :].transpose(0, 1)
        view = tensor.movedim((self.images, self.units), (0, 1))
        return view.unflatten(0, self.split).movedim((self.split.index(-1), 2), (0, 1)) if self.split else view


@dataclass(frozen=True)
class Point:
    call: tuple[str, int]  # such as ("relu", 0), the first ReLU
    slot: int  # which of that call's tensors
    axes: Axes


def axes_of(node: Node, with_three: Tensor) -> Axes | None:
    """From a node's tensor for two images, and the same for those two and a third."""
    tensor, operation = node.tensor, node.call.operation
    units = 1 if "conv" in operation else tensor.ndim - 1
    growing = [axis for axis in range(tensor.ndim) if tensor.shape[axis] != with_three.shape[axis]]
    if len(growing) != 1 or units in growing:
        return None
    if operation in RECURRENT and node.slot > 0:
        return Axes(growing[0], units, directions=2 if node.call.argument(7, "bidirectional") else 1)
    (images,) = growing
    if (positions := tensor.shape[images] // 2) == 1:
        return Axes(images, units)
    image_by_image = torch.allclose(tensor, with_three.narrow(images, 0, 2 * positions), rtol=1e-3, atol=1e-4)
    return Axes(images, units, split=(-1, positions) if image_by_image else (positions, -1))

"""A multilayer perceptron: dense layers, one after another."""

import math

from torch import Tensor, nn


class MLP(nn.Module):
    def __init__(self, shape: tuple[int, int], classes: int, widths: tuple[int, ...], activation: nn.Module) -> None:
        super().__init__()
        self.depth, self.activation = len(widths), activation
        inputs = math.prod(shape)
        for number, width in enumerate(widths, start=1):
            self.add_module(f"hidden{number}", nn.Linear(inputs, width))
            inputs = width
        self.output = nn.Linear(inputs, classes)

    def forward(self, images: Tensor) -> Tensor:
        x = images.flatten(1)  # (n, pixels)
        for number in range(1, self.depth + 1):
            hidden = getattr(self, f"hidden{number}")
            x = self.activation(hidden(x))  # (n, width)
        return self.output(x)  # (n, classes)

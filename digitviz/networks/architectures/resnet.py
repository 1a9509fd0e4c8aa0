"""A small residual network: each stage halves the maps, then learns a correction to add to them."""

import math

from torch import Tensor, nn


class ResNet(nn.Module):
    def __init__(self, shape: tuple[int, int], classes: int, filters: tuple[int, ...], activation: nn.Module) -> None:
        super().__init__()
        self.stages, self.activation = len(filters), activation
        channels, sides = 1, list(shape)
        for stage, count in enumerate(filters, start=1):
            self.add_module(f"halve{stage}", nn.Conv2d(channels, count, 3, stride=2, padding=1))
            self.add_module(f"inner{stage}", nn.Conv2d(count, count, 3, padding=1))
            self.add_module(f"block{stage}", nn.Conv2d(count, count, 3, padding=1))
            channels, sides = count, [math.ceil(side / 2) for side in sides]
        self.output = nn.Linear(channels * math.prod(sides), classes)

    def forward(self, images: Tensor) -> Tensor:
        x = images[:, 0, :, :, None].permute(0, 3, 1, 2)  # still (n, 1, height, width), but channels last, for speed
        for stage in range(1, self.stages + 1):
            halve, inner, block = (getattr(self, f"{name}{stage}") for name in ("halve", "inner", "block"))
            x = self.activation(halve(x))  # (n, filters, half the height, half the width)
            correction = block(self.activation(inner(x)))
            x = self.activation(x + correction)  # the skip connection
        return self.output(x.flatten(1))  # (n, classes)

"""No hidden layer: each class's score is a weighted sum of the pixels."""

import math

from torch import Tensor, nn


class Linear(nn.Module):
    def __init__(self, shape: tuple[int, int], classes: int) -> None:
        super().__init__()
        self.output = nn.Linear(math.prod(shape), classes)

    def forward(self, images: Tensor) -> Tensor:
        return self.output(images.flatten(1))

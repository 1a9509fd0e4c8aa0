"""A convolutional network: convolutions with pooling, then dense layers."""

from torch import Tensor, nn


class CNN(nn.Module):
    def __init__(
        self,
        shape: tuple[int, int],
        classes: int,
        filters: tuple[int, ...],
        widths: tuple[int, ...],
        activation: nn.Module,
    ) -> None:
        super().__init__()
        self.convolutions, self.depth = len(filters), len(widths)
        self.pool, self.activation = nn.MaxPool2d(2), activation
        size, padding = (5, 0) if min(shape) >= 16 else (3, 1)  # small images have no border to spare
        channels, sides = 1, list(shape)
        for number, count in enumerate(filters, start=1):
            self.add_module(f"conv{number}", nn.Conv2d(channels, count, size, padding=padding))
            channels, sides = count, [(side + 2 * padding - size + 1) // 2 for side in sides]
        if min(sides) < 1:
            raise ValueError(f"Images of {shape[0]}×{shape[1]} are too small for {len(filters)} convolutions.")
        inputs = channels * sides[0] * sides[1]
        for number, width in enumerate(widths, start=1):
            self.add_module(f"hidden{number}", nn.Linear(inputs, width))
            inputs = width
        self.output = nn.Linear(inputs, classes)

    def forward(self, images: Tensor) -> Tensor:
        x = images[:, 0, :, :, None].permute(0, 3, 1, 2)  # still (n, 1, height, width), but channels last, for speed
        for number in range(1, self.convolutions + 1):
            conv = getattr(self, f"conv{number}")
            # Pooling first gives the same numbers as activating first, for a quarter of the activations.
            x = self.activation(self.pool(conv(x)))  # (n, filters, about half the height, and half the width)
        x = x.flatten(1)
        for number in range(1, self.depth + 1):
            hidden = getattr(self, f"hidden{number}")
            x = self.activation(hidden(x))  # (n, width)
        return self.output(x)  # (n, classes)

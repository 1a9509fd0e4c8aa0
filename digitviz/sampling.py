"""What a recipe may do to its training images and labels. The downloadable script copies these functions."""

import torch
from torch import Tensor, nn


def subset(labels: Tensor, size: int) -> Tensor:
    """Which images to keep. Each class keeps its share, and a larger subset holds every smaller one."""
    order = torch.randperm(len(labels), generator=torch.Generator().manual_seed(0))
    place = torch.empty(len(labels), dtype=torch.float64)  # within its class, from 0 to 1
    for label in labels.unique():
        members = order[labels[order] == label]
        place[members] = torch.arange(len(members), dtype=torch.float64) / len(members)
    return place.argsort(stable=True)[:size].sort().values


def noisy_labels(labels: Tensor, share: float, classes: int) -> Tensor:
    """A share of the labels is drawn again at random, so one in `classes` of those comes out right."""
    generator = torch.Generator().manual_seed(1)
    chosen = torch.randperm(len(labels), generator=generator)[: round(share * len(labels))]
    return labels.index_copy(0, chosen, torch.randint(classes, chosen.shape, generator=generator))


def random_shifts(images: Tensor, reach: int, generator: torch.Generator, order: Tensor | None = None) -> Tensor:
    """Move each image by up to `reach` pixels each way. If `order` has shuffled them, they move before that."""
    count, (height, width) = len(images), images.shape[-2:]
    natural = images if order is None else images.flatten(1)[:, order.argsort()]
    padded = nn.functional.pad(natural.view(count, height, width), [reach] * 4)
    windows = padded.unfold(1, height, 1).unfold(2, width, 1)  # (count, down, across, height, width)
    down, across = torch.randint(2 * reach + 1, (2, count), generator=generator)
    moved = windows[torch.arange(count), down, across]
    return (moved if order is None else moved.flatten(1)[:, order]).reshape(images.shape)

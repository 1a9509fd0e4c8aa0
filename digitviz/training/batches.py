"""The batches that `DataLoader(shuffle=True)` would give, each fetched in one piece and not image by image."""

import math
from collections.abc import Iterator, Sequence

import torch
from torch import Tensor

from digitviz.examples import Examples
from digitviz.recipe import Recipe
from digitviz.sampling import random_shifts
from digitviz.transforms import Shape, order_of


def steps_per_epoch(recipe: Recipe, images: int) -> int:
    return math.ceil(images / recipe.batch_size)


class Batches:
    """Each pass is an epoch in a new order. With several seeds, a batch holds each seed's images in turn."""

    def __init__(self, train: Examples, recipe: Recipe, seeds: Sequence[int], dtype: torch.dtype) -> None:
        self.train, self.recipe, self.dtype = train, recipe, dtype
        self.generators, self.shifts = ([torch.Generator().manual_seed(seed) for seed in seeds] for _ in range(2))
        self.shuffle = fixed_shuffle(recipe, train.pixels.shape[1:])

    def __iter__(self) -> Iterator[tuple[Tensor, Tensor]]:
        pixels, labels = torch.from_numpy(self.train.pixels), torch.from_numpy(self.train.labels)
        orders = torch.stack([_loader_order(len(labels), generator) for generator in self.generators])  # (seeds, n)
        for part in orders.split(self.recipe.batch_size, dim=1):
            chosen = part.flatten()
            images = pixels.index_select(0, chosen).to(self.dtype).div_(self.train.peak)
            yield self._shifted(images) if self.recipe.augment else images, labels.index_select(0, chosen)

    def _shifted(self, images: Tensor) -> Tensor:
        each = zip(images.chunk(len(self.shifts)), self.shifts, strict=True)
        return torch.cat([random_shifts(part, self.recipe.augment, shifts, self.shuffle) for part, shifts in each])


def fixed_shuffle(recipe: Recipe, shape: Shape) -> Tensor | None:
    return None if recipe.shuffle in ("none", "each") else torch.from_numpy(order_of(recipe, shape))


def _loader_order(count: int, generator: torch.Generator) -> Tensor:
    """One epoch's order, as a DataLoader draws it, wasted draws and all."""
    torch.empty((), dtype=torch.int64).random_(generator=generator)
    order = torch.randperm(count, generator=generator)
    torch.randperm(count, generator=generator)
    return order

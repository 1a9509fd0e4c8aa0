"""A data set's splits as a recipe has them: held out, framed, shuffled, thinned and relabelled."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Tensor

from digitviz import sampling, transforms
from digitviz.cache import measured
from digitviz.datasets import Dataset, to_floats
from digitviz.errors import UserError
from digitviz.networks import Network
from digitviz.recipe import Recipe

CHUNK = 250  # images at a time: a convolution's maps for a whole split would fill the memory


@dataclass(frozen=True)
class Examples:
    """Labelled images as a network's first layer gets them, kept small until a batch is needed."""

    pixels: np.ndarray  # (n, height, width), from 0 to peak
    labels: np.ndarray
    peak: float

    def __len__(self) -> int:
        return len(self.labels)

    def __getitem__(self, which: slice | np.ndarray | list[int]) -> "Examples":
        return replace(self, pixels=self.pixels[which], labels=self.labels[which])

    @property
    def images(self) -> np.ndarray:
        return to_floats(self.pixels, self.peak)

    def chunks(self, size: int = CHUNK) -> Iterator[Tensor]:
        for part in torch.from_numpy(self.pixels).split(size):
            yield part.to(torch.float32, copy=True).div_(self.peak)


def split_sizes(data: Dataset, recipe: Recipe) -> dict[str, int]:
    sizes = {split: len(labels) for split, labels in data.labels.items()}
    if recipe.validation and "validation" not in sizes:
        if recipe.validation >= sizes["train"]:
            raise UserError(f"validation must be less than the {sizes['train']:,} training images.")
        sizes = {"train": sizes["train"] - recipe.validation, "validation": recipe.validation, "test": sizes["test"]}
    if recipe.train_size > sizes["train"]:
        raise UserError(f"train_size can be at most the {sizes['train']:,} training images that there are.")
    return sizes | {"train": recipe.train_size or sizes["train"]}


def watched_split(data: Dataset, recipe: Recipe) -> str:
    """The split that a run's history follows."""
    return "validation" if "validation" in split_sizes(data, recipe) else "test"


def examples(data: Dataset, recipe: Recipe, split: str) -> Examples:
    """One split of a data set, as the recipe has it."""
    source, rows = split, slice(None)
    if split != "test" and split_sizes(data, recipe).keys() > data.labels.keys():  # validation is held out of training
        held = np.zeros(len(data.labels["train"]), bool)
        held[np.random.default_rng(0).permutation(len(held))[: recipe.validation]] = True
        source, rows = "train", held if split == "validation" else ~held  # type: ignore[assignment]
    these = Examples(transforms.arrange(data.pixels(source)[rows], recipe, split), data.labels[source][rows], data.peak)
    if split == "train" and recipe.train_size:
        these = these[sampling.subset(torch.from_numpy(these.labels), recipe.train_size).numpy()]
    if split == "train" and recipe.label_noise:
        labels = sampling.noisy_labels(torch.from_numpy(these.labels), recipe.label_noise, len(data.classes))
        these = replace(these, labels=labels.numpy())
    return these


@measured
def training_sample(data: Dataset, recipe: Recipe, count: int) -> Examples:
    """At most so many of the training examples, in a random order."""
    these = examples(data, recipe, "train")
    return these[np.random.default_rng(0).permutation(len(these))[:count]]


def first_test_examples(data: Dataset, recipe: Recipe, count: int) -> Examples:
    """The start of the test split, without the cost of arranging the rest."""
    pixels = transforms.arrange(data.pixels("test")[:count], recipe, "test")
    return Examples(pixels, data.labels["test"][:count], data.peak)


@measured
def _test_examples(data: Dataset, frame: int, shuffle: str, seed: int, share: float) -> Examples:
    return examples(data, Recipe(frame=frame, shuffle=shuffle, shuffle_seed=seed, shuffle_share=share), "test")


def test_examples(data: Dataset, recipe: Recipe) -> Examples:
    """The test split, held once for all the recipes that arrange it alike."""
    if not recipe.frame and recipe.shuffle == "none":
        return Examples(data.pixels("test"), data.labels["test"], data.peak)
    return _test_examples(data, recipe.frame, recipe.shuffle, recipe.shuffle_seed, recipe.shuffle_share)


@torch.no_grad()
def scores_of(model: Network, these: Examples) -> Tensor:
    return torch.cat([model(chunk) for chunk in these.chunks()])

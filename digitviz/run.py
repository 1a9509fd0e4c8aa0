"""Run: a trained network, with the recipe, data and history that made it."""

import copy
import hashlib
import json
from collections.abc import Hashable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from digitviz import ink, transforms
from digitviz.cache import measured
from digitviz.datasets import Dataset, to_floats
from digitviz.errors import UserError
from digitviz.networks import Network, Weights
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
    if "validation" in sizes or not recipe.validation:
        return sizes
    if recipe.validation >= sizes["train"]:
        raise UserError(f"validation must be less than the {sizes['train']:,} training images.")
    return {"train": sizes["train"] - recipe.validation, "validation": recipe.validation, "test": sizes["test"]}


def watched_split(data: Dataset, recipe: Recipe) -> str:
    """The split that a run's history follows."""
    return "validation" if "validation" in split_sizes(data, recipe) else "test"


def examples(data: Dataset, recipe: Recipe, split: str) -> Examples:
    """One split of a data set, arranged as the recipe says."""
    source, rows = split, slice(None)
    sizes = split_sizes(data, recipe)
    if split != "test" and sizes["train"] < len(data.labels["train"]):  # validation images are held out of training
        held = np.zeros(len(data.labels["train"]), bool)
        held[np.random.default_rng(0).permutation(len(held))[: recipe.validation]] = True
        source, rows = "train", held if split == "validation" else ~held  # type: ignore[assignment]
    return Examples(transforms.arrange(data.pixels(source)[rows], recipe, split), data.labels[source][rows], data.peak)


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


class Epoch(NamedTuple):
    """How a network stood after one pass. It is watched on validation images, or on test images if there are none."""

    number: int
    train_loss: float
    train_accuracy: float
    watched_loss: float
    watched_accuracy: float


@dataclass(frozen=True, eq=False)
class Run:
    """`at`, `without` and `renamed` give views of a run. Whatever is measured on a view is true of that view."""

    recipe: Recipe
    data: Dataset = field(repr=False)
    model: Network = field(repr=False)  # with the weights of `epoch`
    name: str = "unnamed"
    kept: int = 0
    history: tuple[Epoch, ...] = field(default=(), repr=False)  # empty for a network from elsewhere
    snapshots: dict[int, Weights] = field(default_factory=dict, repr=False)  # of other epochs than the kept one
    origin: str = ""  # for a network from elsewhere: where it came from, and what was assumed
    # A changed copy, made with `replace`, starts these two afresh.
    epoch: int = field(init=False, repr=False)  # the kept one, unless this is a view of another
    measurements: dict[str, np.ndarray] = field(init=False, repr=False, default_factory=dict)  # see cache.stored

    def __post_init__(self) -> None:
        object.__setattr__(self, "epoch", self.kept)

    def predict(self, images: np.ndarray) -> np.ndarray:
        """(n, classes) probabilities for (n, height, width) images from 0 to 1, as the first layer gets them."""
        images = np.array(images, dtype=np.float32, order="C")
        if not np.isfinite(images).all():
            raise UserError("The images hold NaN or infinite values.")
        if images.size and np.abs(images).max() > 2:
            raise UserError(f"Pixels go from 0 to 1, but these reach {np.abs(images).max():g}. Divide by their peak.")
        with torch.no_grad():
            return torch.cat([self.model(part) for part in torch.from_numpy(images).split(CHUNK)]).softmax(1).numpy()

    def read(self, drawing: ink.Drawing) -> np.ndarray | None:
        """(classes,) probabilities for strokes (lists of (x, y), y down) or a PIL image. None if there is no ink."""
        prepared = ink.prepare(drawing, self.data)
        return self.predict(transforms.arrange(prepared.image[None], self.recipe))[0] if prepared else None

    @property
    def test(self) -> Examples:
        return test_examples(self.data, self.recipe)

    @property
    def watched(self) -> str:
        return watched_split(self.data, self.recipe)

    @property
    def epochs(self) -> list[int]:
        """The epochs whose weights are at hand."""
        return sorted({*self.snapshots, self.kept})

    def model_at(self, epoch: int) -> Network:
        if epoch not in self._models:
            self._models[epoch] = self._models[self.kept].with_weights(self.snapshots[epoch])
        return self._models[epoch]

    def at(self, epoch: int) -> "Run":
        """The run as it stood after one of its `epochs`, with every unit on."""
        return self._view(epoch=epoch, model=self.model_at(epoch), measurements=self._measurements)

    def without(self, layer: str, units: tuple[int, ...]) -> "Run":
        """The run with some units of one layer switched off: an ablation."""
        return self._view(model=self.model.without(layer, units), measurements={}) if units else self

    def renamed(self, name: str) -> "Run":
        return self._view(name=name)

    def _view(self, **changes: Any) -> "Run":
        view = copy.copy(self)
        vars(view).update(changes, _models=self._models, _measurements=self._measurements, _digest=self._digest)
        return view

    @cached_property
    def _models(self) -> dict[int, Network]:
        return {self.kept: self.model}

    @cached_property
    def _measurements(self) -> dict[str, np.ndarray]:
        return self.measurements

    @cached_property
    def _digest(self) -> str:
        build = repr(self.model), json.dumps(self.model.blueprint)
        about = self.recipe, self.data.cache_key, build, self.kept, self.epochs, self.history, self.origin
        digest = hashlib.sha256(repr(about).encode())
        for epoch in self.epochs:
            weights = self.model.state_dict() if epoch == self.kept else self.snapshots[epoch]
            for name in sorted(weights):
                digest.update(weights[name].contiguous().numpy().tobytes())
        return digest.hexdigest()

    @property
    def cache_key(self) -> Hashable:
        return self._digest, self.name, self.epoch, self.model.off

    @property
    def nbytes(self) -> int:
        return 4 * self.model.size * len(self.epochs)

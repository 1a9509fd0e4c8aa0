"""Run: a trained network, with the recipe, data and history that made it."""

import copy
import hashlib
import json
import textwrap
from collections.abc import Hashable
from dataclasses import dataclass, field, replace
from functools import cached_property, reduce
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from digitviz import ink, transforms
from digitviz.cache import measured, weigh
from digitviz.datasets import Dataset
from digitviz.errors import UserError
from digitviz.examples import CHUNK, Examples, scores_of, test_examples, watched_split
from digitviz.networks import Network, Weights
from digitviz.networks.network import copy_of
from digitviz.recipe import IMPORTED, Recipe


class Epoch(NamedTuple):
    """How a network stood at one time. It is watched on validation images, or on test images if there are none."""

    number: int  # on the run's clock
    train_loss: float
    train_accuracy: float
    watched_loss: float
    watched_accuracy: float


class Trace(NamedTuple):
    """What was measured in each step of the training."""

    losses: np.ndarray  # (steps,): of the step's batch
    gradients: np.ndarray  # (steps, layers): the Euclidean length of the gradient of each layer's weights
    repeated: bool = False  # whether it is from a second training of the recipe, on a processor that rounds otherwise


@dataclass(frozen=True, eq=False, repr=False)
class Run:
    """`at`, `without` and `renamed` give views of a run. Whatever is measured on a view is true of that view."""

    recipe: Recipe
    data: Dataset
    model: Network  # with the weights of `epoch`
    name: str = "unnamed"
    kept: int = 0
    history: tuple[Epoch, ...] = ()  # empty for a network from elsewhere, unless it was watched
    snapshots: dict[int, Weights] = field(default_factory=dict)  # of other epochs than the kept one
    origin: str = ""  # for a network from elsewhere: where it came from, and what was assumed
    clock: str = "epoch"  # what `kept`, `epochs` and the history count: "epoch", "step", or "record" if nobody said
    trace: Trace | None = None  # for a network that was trained here
    # A changed copy, made with `replace`, starts these afresh.
    epoch: int = field(init=False)  # the kept one, unless this is a view of another
    measurements: dict[str, np.ndarray] = field(init=False, default_factory=dict)  # see cache.stored
    _fingerprints: dict[int, str] = field(init=False)  # of each epoch's network, as it was when the run was made

    def __post_init__(self) -> None:
        object.__setattr__(self, "epoch", self.kept)
        object.__setattr__(self, "_fingerprints", {epoch: self._fingerprint(epoch) for epoch in self.epochs})

    def predict(self, images: np.ndarray) -> np.ndarray:
        """(n, classes) probabilities for (n, height, width) images from 0 to 1, as the first layer gets them."""
        with torch.no_grad():
            parts = torch.from_numpy(_pixels(images)).split(CHUNK)
            return torch.cat([self.model(part) for part in parts]).softmax(1).numpy()

    def one_image(self, given: Any) -> np.ndarray:
        """A user's image, checked, as (height, width)."""
        image, (height, width) = _pixels(given), self.model.shape
        if image.shape not in ((height, width), (1, height, width), (height * width,)):
            raise UserError(f"This network takes one image of shape ({height}, {width}), not {image.shape}.")
        return image.reshape(height, width)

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
            if epoch not in self.snapshots:
                raise UserError(f"There are no weights for {self.clock} {epoch}. There are for: {self.epochs}.")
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

    def current(self) -> "Run":
        """The run itself, or a new one if its weights or layers have been changed in place since it was made.

        What is cached of a run is true of the model that it was made with. So whatever takes a run from a user calls
        this first. It reads every weight, which `cache_key` cannot afford to.
        """
        changed = {epoch for epoch in self.epochs if self._fingerprint(epoch) != self._fingerprints[epoch]}
        if not changed:
            return self
        if self.epoch in changed:
            return self.alone(f"It began as {self.name}, and was then changed.").renamed(f"{self.name} (changed)")
        if self.kept in changed:
            return self.alone(f"It is {self.name}{self.circumstances}.").renamed(f"{self.name}{self._when}")
        intact = {epoch: weights for epoch, weights in self.snapshots.items() if epoch not in changed}
        run = replace(self, model=self.model_at(self.kept), snapshots=intact).at(self.epoch)
        return reduce(lambda view, off: view.without(*off), self.model.off, run)

    def alone(self, origin: str) -> "Run":
        """A copy of this view's network, without the training settings, history and timeline that led to another."""
        model = copy_of(self.model, {}).to("cpu", torch.float32).eval()
        return Run(replace(self.recipe, architecture=IMPORTED), self.data, model, self.name, origin=origin)

    @property
    def circumstances(self) -> str:
        """Such as " at epoch 0 with 2 units off". Blank for the run itself."""
        off = sum(len(units) for _, units in self.model.off)
        return self._when + (f" with {off:,} unit{'' if off == 1 else 's'} off" if off else "")

    @property
    def _when(self) -> str:
        return "" if self.epoch == self.kept else f" at {self.clock} {self.epoch}"

    def __repr__(self) -> str:
        run = self.current()
        layers = ", ".join(f"{layer.name} ({layer.units:,})" for layer in run.model.layers.values())
        correct, total = _correct(run), len(run.test)
        lines = [
            f"{run.name}{run.circumstances}: {run.model.size:,} parameters in {textwrap.shorten(layers, 80)}",
            f"Reads {correct:,} of {total:,} {'given' if run.data.one_set else 'test'} images ({correct / total:.1%}). "
            f"Data: {run.data.name}"
            + (f", frame {run.recipe.frame}" if run.recipe.frame else "")
            + (f", shuffle {run.recipe.shuffle}" if run.recipe.shuffle != "none" else ""),
        ]
        if run.recipe.architecture == IMPORTED:  # a wrong scaling may cost too little to be noticed otherwise
            scale, offset = run.model.blueprint.get("scaling", (1, 0))
            lines[1] += f", which it gets as pixels from {offset:.3g} to {offset + scale:.3g}"
        if not run.history:
            return "\n".join([*lines, "No curves or timeline"])
        clock = "solver's pass" if run.recipe.architecture == "linear" else run.clock
        timeline = f"Curves to {clock} {run.history[-1].number}, of which {run.kept} is kept. Timeline: "
        return "\n".join([*lines, textwrap.fill(timeline + ", ".join(map(str, run.epochs)), 100)])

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
        networks = json.dumps(self.model.blueprint), self._fingerprints
        about = self.recipe, self.data.cache_key, networks, self.kept, self.history, self.origin, self.clock
        return hashlib.sha256(repr(about).encode()).hexdigest()

    def _fingerprint(self, epoch: int) -> str:
        """A digest of one epoch's layers and weights, as they are now."""
        model = self._models.get(epoch, self._models[self.kept])
        weights = model.state_dict() if epoch in self._models else self.snapshots[epoch]
        digest = hashlib.sha256(repr(model).encode())
        for name in sorted(weights):
            digest.update(str(weights[name].device).encode())
            digest.update(weights[name].cpu().contiguous().view(-1).view(torch.uint8).numpy().data)
        return digest.hexdigest()

    @property
    def cache_key(self) -> Hashable:
        return self._digest, self.name, self.epoch, self.model.off

    @property
    def nbytes(self) -> int:
        return self.model.nbytes * len(self.epochs) + weigh(self.trace)


def _pixels(given: Any) -> np.ndarray:
    images = np.array(given.numpy(force=True) if isinstance(given, Tensor) else given, dtype=np.float32, order="C")
    if not np.isfinite(images).all():
        raise UserError("The images hold NaN or infinite values.")
    if images.size and np.abs(images).max() > 2:
        raise UserError(f"Pixels go from 0 to 1, but these reach {np.abs(images).max():g}. Divide by their peak.")
    return images


@measured
def _correct(run: Run) -> int:
    """How many test images it reads. Where the history says, that spares a pass over them."""
    rows = [row for row in run.history if row.number == run.epoch]
    if rows and run.watched == "test" and not run.model.off:
        return round(rows[0].watched_accuracy * len(run.test))
    return int((scores_of(run.model, run.test).argmax(1).numpy() == run.test.labels).sum())

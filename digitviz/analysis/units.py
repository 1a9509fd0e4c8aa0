"""What each unit of a layer looks at, how often it speaks, and what the network would lose without it."""

from functools import partial

import numpy as np
import torch
from torch import Tensor

from digitviz import transforms
from digitviz.analysis.responses import answers, last_map, mean_active, per_cell, per_unit, sweep
from digitviz.analysis.statistics import mean_by_class
from digitviz.analysis.subject import Subject, subject
from digitviz.cache import Record, is_stored, measured, recorded, stored
from digitviz.examples import examples, split_sizes
from digitviz.networks import Layer, Network
from digitviz.networks.activations import NO_ACTIVATION
from digitviz.networks.cost import cost_of
from digitviz.run import Run

RARE = 0.01  # a unit is rarely active below this share of the training images
TOP = 12  # how many of its most exciting images are kept for each unit
PART = 256  # units shown at once
FEW = 32  # units shown large
MOST_LAYERS = 4  # hidden ones that fit across a screen beside the answer
MOST_ABLATING = 1e12  # multiply-adds that a page will wait for


def noun(run: Run, layer: str) -> str:
    """What one of a layer's units is called."""
    if run.model.layers[layer].kind == "conv":
        return "filter"
    return "template" if layer == "output" and has_weights(run, layer) else "unit"


def has_weights(run: Run, layer: str) -> bool:
    """Whether its weights are a picture of pixels."""
    return layer == run.model.first.name and run.model.field is not None


def main_layers(model: Network) -> list[str]:
    """The hidden layers; of a deep network, some that are evenly spread from the first to the last."""
    names = [layer.name for layer in model.hidden]
    places = np.linspace(0, len(names) - 1, min(len(names), MOST_LAYERS)).round().astype(int)
    return [names[place] for place in places]


def parts(run: Run, layer: str) -> dict[int, str]:
    """A wide layer is shown a part at a time."""
    size = run.model.layers[layer].units
    return {part: f"{start + 1} to {min(start + PART, size)}" for part, start in enumerate(range(0, size, PART))}


def weight_images(run: Run) -> np.ndarray:
    """The first layer's weights as pictures, (units, height, width): whole images if dense, small filters if not."""
    return as_images(run.model.weight(run.model.first.name), run.model)


def as_images(weight: Tensor, model: Network) -> np.ndarray:
    assert model.field
    return weight.reshape(-1, *model.field).numpy()


def largest(run: Run, count: int) -> list[int]:
    """The first layer's units with the largest weights, in their own order."""
    sizes = run.model.weight(run.model.first.name).flatten(1).norm(dim=1)
    return sorted(sizes.argsort(descending=True, stable=True)[:count].tolist())


def can_unshuffle(run: Run) -> bool:
    return run.recipe.shuffle not in ("none", "each") and run.model.sees_every_pixel


def unshuffled(run: Run, images: np.ndarray) -> np.ndarray:
    return transforms.unshuffle(images, transforms.order_of(run.recipe, run.model.shape))


class Activity(Record):
    subject: Subject
    layer: Layer
    noun: str
    share: np.ndarray  # for each unit, of the training images; or if it has a map, of all the positions in them
    dead: tuple[int, ...]  # active on none; Activation.idle has the word for them
    rare: tuple[int, ...]  # active anywhere on few images; the dead ones included

    @property
    def no_meaning(self) -> str:
        """Why the layer's units cannot be called active or dead, if they cannot."""
        if self.layer.activation != NO_ACTIVATION:
            return ""
        if self.layer.kind == "recurrent":
            return "They carry a state from step to step, so active and dead have no meaning here."
        return "No well-known activation function follows them directly, so active and dead have no meaning here."


@measured
def activity(run: Run, layer: str) -> Activity:
    names = [hidden.name for hidden in run.model.hidden]
    ends = np.cumsum([hidden.units for hidden in run.model.hidden])
    images, positions = np.split(active_counts(run), ends, axis=1)[names.index(layer)]
    total = split_sizes(run.data, run.recipe)["train"]
    dead, rare = tuple(np.flatnonzero(images == 0).tolist()), tuple(np.flatnonzero(images / total < RARE).tolist())
    return Activity(subject(run), run.model.layers[layer], noun(run, layer), positions / total, dead, rare)


@stored(version=2)
def active_counts(run: Run) -> np.ndarray:
    """A column for each hidden unit, layer after layer, that counts the training images on which it is active.

    In the first row an image counts if the unit is active anywhere, and in the second by the share of its positions.
    """
    counts = {layer.name: torch.zeros(2, layer.units, dtype=torch.float64) for layer in run.model.hidden}

    def count(layer: Layer, values: Tensor) -> Tensor:
        active = per_cell(layer.activation.is_active(values))
        cells = active.sum(2, dtype=torch.int32)
        counts[layer.name][0] += (cells > 0).sum(0)
        counts[layer.name][1] += cells.sum(0).double() / active.shape[2]
        return values

    # As patches, so that no map is kept.
    counters = {last_map(run.model, layer.name): partial(count, layer) for layer in run.model.hidden}
    training = examples(run.data, run.recipe, "train")
    list(sweep(training, lambda images: run.model.activations(images, ["output"], counters)))
    return torch.cat(list(counts.values()), dim=1).numpy()


class Timeline(Record):
    """How many of a layer's units are dead, and how many rare, at each recorded epoch."""

    subject: Subject
    layer: str
    noun: str
    idle: str
    epochs: list[int]
    dead: list[int]
    rare: list[int]


@recorded
def timeline(run: Run, layer: str) -> Timeline:
    found = [activity(run.at(epoch), layer) for epoch in run.epochs]
    dead, rare = [len(each.dead) for each in found], [len(each.rare) for each in found]
    idle = run.model.layers[layer].activation.idle
    return Timeline(subject(run), layer, noun(run, layer), idle, run.epochs, dead, rare)


class Selectivity(Record):
    """What a layer's units answer to, on the test images."""

    subject: Subject
    layer: str
    noun: str
    silent: np.ndarray  # for each unit, whether its mean is zero for every class
    by_class: np.ndarray  # (classes, units) mean response
    favourite: np.ndarray  # for each unit, the class with the highest mean
    top: np.ndarray  # (units, TOP) the images with the highest response anywhere in the unit's map
    cells: np.ndarray  # (units, TOP) where in the map that is
    peaks: np.ndarray  # (units, TOP) how high

    @property
    def relative(self) -> np.ndarray:
        """by_class, with each unit scaled to its strongest class."""
        return self.by_class / np.abs(self.by_class).max(0).clip(1e-12)

    def by_favourite(self, part: int) -> list[int]:
        """One part of the layer's units, by favourite class and then the most selective first. The silent come last."""
        return np.lexsort((self.relative.mean(0), self.favourite, self.silent))[part * PART :][:PART].tolist()


@measured
def selectivity(run: Run, layer: str) -> Selectivity:
    by_class, best = np.split(_selectivity(run, layer), [len(run.data.classes)])
    top, cells, peaks = np.split(best.T, 3, axis=1)
    silent = np.count_nonzero(by_class, axis=0) == 0
    about = subject(run), layer, noun(run, layer)
    return Selectivity(*about, silent, by_class, by_class.argmax(0), top.astype(int), cells.astype(int), peaks)


@stored(version=2)
def _selectivity(run: Run, layer: str) -> np.ndarray:
    """A column for each unit: its mean for each class, then its top images, their cells and their peaks."""
    maps = last_map(run.model, layer)

    def work(images: Tensor) -> tuple[Tensor, ...]:
        found = run.model.activations(images, [layer, maps])
        peaks, cells = per_cell(found[maps]).max(2)
        return per_unit(found[layer]), peaks, cells.int()

    means, peaks, cells = map(torch.cat, zip(*sweep(run.test, work), strict=True))
    highest, top = peaks.topk(min(TOP, len(peaks)), dim=0)
    by_class = mean_by_class(means.numpy(), run.test.labels, len(run.data.classes))
    return np.vstack([by_class, top, cells.gather(0, top), highest])


def strongest(run: Run, layer: str) -> int:
    """Of the first few units, the one with the highest mean response to any class."""
    return int(selectivity(run, layer).by_class[:, :FEW].max(0).argmax())


@recorded
def orders(run: Run, name: str) -> dict[str, str]:
    """The ways to sort a layer's units. Importance takes a pass for each unit, unless they feed the scores directly."""
    layer = run.model.layers[name]
    one_pass = cost_of(run.model, torch.zeros(1, 1, *run.model.shape)).multiply_adds * len(run.test)
    names = {"index": "Index", "share": "Activity", "class": "Favourite class", "importance": "Importance"}
    if layer.activation == NO_ACTIVATION:
        del names["share"]
    if not layer.feeds_scores and layer.units * one_pass > MOST_ABLATING:
        del names["importance"]
    return names


def order(run: Run, layer: str, by: str, part: int = 0, few: bool = False) -> tuple[int, ...]:
    """One part of a layer's units, or the first few of that part, sorted in one of its `orders`."""
    match by:
        case "share":
            keys = -activity(run, layer).share
        case "class":
            keys = selectivity(run, layer).favourite
        case "importance":
            keys = ablations(run, layer)[:, 0]
        case _:
            keys = np.arange(run.model.layers[layer].units)
    return tuple(np.argsort(keys, kind="stable")[part * PART :][: FEW if few else PART].tolist())


@stored(version=1)
def ablations(run: Run, name: str) -> np.ndarray:
    """A row for each unit, switched off alone: the number of test images still right, then how far each score falls."""
    layer = run.model.layers[name]
    together = 4 if layer.has_maps else 256 if layer.feeds_scores else 32  # few enough to keep nobody else waiting
    units = range(layer.units)
    return np.concatenate([_ablations(run, name, units[start : start + together]) for start in units[::together]])


def ablation(run: Run, name: str, unit: int) -> np.ndarray:
    """One row of `ablations`, without waiting for the others."""
    if is_stored(ablations, run, name):
        return ablations(run, name)[unit]
    return _ablations(run, name, range(unit, unit + 1))[0]


@measured
def _ablations(run: Run, name: str, units: range) -> np.ndarray:
    def work(images: Tensor) -> tuple[Tensor, Tensor]:
        scores, without = _scores_without_each(run.model, name, images, units)
        return without.argmax(2).to(torch.uint8), scores.sum(0) - without.sum(1)

    read, falls = zip(*sweep(run.test, work), strict=True)
    correct = (torch.cat(read, dim=1).numpy() == run.test.labels).sum(1)
    return np.column_stack([correct, torch.stack(falls).sum(0).numpy() / len(run.test)])


def _scores_without_each(model: Network, name: str, images: Tensor, units: range) -> tuple[Tensor, Tensor]:
    """The scores, (n, classes), and the scores with each of some units off, (units, n, classes)."""
    values, scores_from = model.resume_after(name, images)
    scores = scores_from(values)
    if model.layers[name].feeds_scores:  # they only add up what each unit sends, so take its part away
        return scores, scores - values.T[units, :, None] * model.weight("output").T[units, None, :]
    return scores, torch.stack([scores_from(values.index_fill(1, torch.tensor(unit), 0)) for unit in units])


def output_weights(model: Network, name: str, unit: int) -> np.ndarray | None:
    """A unit's weights to the scores, if it feeds them directly."""
    return model.weight("output")[:, unit].numpy() if model.layers[name].feeds_scores else None


class FeatureMaps(Record):
    subject: Subject
    layer: str
    index: int
    image: np.ndarray
    maps: np.ndarray  # (units, height, width); over a sequence, (units, 1, positions)


@recorded
@torch.no_grad()
def feature_maps(run: Run, layer: str, index: int) -> FeatureMaps | None:
    """What a layer makes of one test image, if its units have a value at each of several places."""
    if not run.model.layers[layer].has_maps:
        return None
    images = run.test[[index]].images
    maps = run.model.values_at(torch.from_numpy(images), layer)[0, :PART].numpy()
    return FeatureMaps(subject(run), layer, index, images[0], maps) if maps[0].size > 1 else None


def measure_all(run: Run) -> None:
    """Take the slow measurements that the pages open with now, so that the run carries them."""
    answers(run)
    for layer in [*main_layers(run.model), "output"]:
        _selectivity(run, layer)
        mean_active(run, layer)
    for epoch in run.epochs if run.model.hidden else ():
        active_counts(run.at(epoch))

"""What a network's units and outputs do on the test images: where most other analyses start."""

import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import torch
from torch import Tensor

from digitviz.analysis.statistics import Score
from digitviz.cache import stored
from digitviz.examples import Examples
from digitviz.networks import Layer, Network
from digitviz.run import Run

_worker = ThreadPoolExecutor(1, "sweep")
own_sweeps = threading.local()  # a thread that sets `.here` does its own


def sweep[Result](these: Examples, work: Callable[[Tensor], Result]) -> Iterator[Result]:
    """Do some work on each chunk of images.

    One thread does it for all visitors, who take turns chunk by chunk. However many visitors ask at once, only one
    chunk's activations are in memory, and a short job never waits for the end of a long one.
    """
    quietly = torch.no_grad()(work)
    # A script needs no turns, and a second thread that used every core would halve the speed of its later training.
    alone = threading.current_thread() is threading.main_thread() or hasattr(own_sweeps, "here")
    for chunk in these.chunks():
        yield quietly(chunk) if alone else _worker.submit(quietly, chunk).result()


def per_unit(output: Tensor) -> Tensor:
    """(n, units): a filter's response to an image is the mean of its map."""
    return output.mean((2, 3)) if output.dim() == 4 else output


def per_cell(output: Tensor) -> Tensor:
    """(n, units, cells), along the rows of each map. A unit that has no map has one cell."""
    return output.reshape(*output.shape[:2], -1)


def is_active(layer: Layer, output: Tensor) -> Tensor:
    """(n, units): a filter is active on an image if it is anywhere in its map."""
    return per_cell(layer.activation.is_active(output)).any(2)


def stages_of(model: Network, layer: str) -> list[str]:
    """Such as conv1.sum, conv1.activation and conv1.pool."""
    return [name for name in model.structure.points if name.rpartition(".")[0] == layer]


@torch.no_grad()
def last_map(model: Network, layer: str) -> str:
    """Where to read a filter's map: at its layer's end, unless that pools the whole map into one number."""
    stages = stages_of(model, layer)
    if model.layers[layer].has_maps and stages[-1].startswith(f"{layer}.pool"):
        blank = torch.zeros(1, *model.shape)
        return stages[-2] if per_cell(model.values_at(blank, layer)).shape[2] == 1 else layer
    return layer


def responses(run: Run, layer: str) -> np.ndarray:
    """(test images, units): each unit's response to each image."""
    return torch.cat(list(sweep(run.test, lambda images: per_unit(run.model.values_at(images, layer))))).numpy()


@stored(version=1)
def mean_active(run: Run, name: str) -> np.ndarray:
    """How many of a layer's units are active on a test image, on average."""
    layer = run.model.layers[name]
    counts = sweep(run.test, lambda images: int(is_active(layer, run.model.values_at(images, name)).sum()))
    return np.array(sum(counts) / len(run.test))


@stored(version=1)
def answers(run: Run) -> np.ndarray:
    """The class that each test image is read as."""
    return read_as(run.test, run.model).astype(np.uint8)


def right(run: Run) -> np.ndarray:
    return answers(run) == run.data.labels["test"]


def score(run: Run) -> Score:
    return Score.of(right(run))


def read_as(these: Examples, scores: Callable[[Tensor], Tensor]) -> np.ndarray:
    """The class with the highest score, for each image. Scores may have axes between the first and the last."""
    return torch.cat(list(sweep(these, lambda images: scores(images).argmax(-1)))).numpy()

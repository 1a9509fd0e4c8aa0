"""What a network's units and outputs do on the test images: the one pass that most other analyses start from."""

import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import TypeVar

import numpy as np
import torch
from torch import Tensor

from digitviz.analysis.notes import noted
from digitviz.analysis.statistics import Score
from digitviz.memo import measured
from digitviz.networks import Layer
from digitviz.run import Examples, Run

Result = TypeVar("Result")

_worker = ThreadPoolExecutor(1, "sweep")
own_sweeps = threading.local()  # a thread that sets `.here` does its own


def sweep(these: Examples, work: Callable[[Tensor], Result]) -> Iterator[Result]:
    """Do some work on each chunk of images.

    One thread does it for all callers, who take turns chunk by chunk. However many visitors ask at once, only one
    chunk's activations are in memory, and a short job never waits for the end of a long one.
    """
    quietly = torch.no_grad()(work)
    for chunk in these.chunks():
        yield quietly(chunk) if hasattr(own_sweeps, "here") else _worker.submit(quietly, chunk).result()


def per_unit(output: Tensor) -> Tensor:
    """(n, units): a filter's response to an image is the mean of its map."""
    return output.mean((2, 3)) if output.dim() == 4 else output


def is_active(layer: Layer, output: Tensor) -> Tensor:
    """(n, units): a filter is active on an image if it is anywhere in its map."""
    active = layer.activation.is_active(output)
    return active.amax((2, 3)) if output.dim() == 4 else active


@dataclass(frozen=True)
class Responses:
    units: dict[str, np.ndarray]  # by layer, (images, units); "output" holds the scores
    active: dict[str, float]  # by hidden layer, the mean number of units active on an image


@measured
def responses(run: Run) -> Responses:
    model, test = run.model, run.test

    def work(images: Tensor) -> tuple[dict[str, Tensor], list[int]]:
        outputs = model.activations(images)
        active = [int(is_active(layer, outputs[layer.name]).sum()) for layer in model.hidden]
        return {name: per_unit(output) for name, output in outputs.items()}, active

    parts, counts = zip(*sweep(test, work), strict=True)
    units = {name: torch.cat([part[name] for part in parts]).numpy() for name in model.layers}
    means = np.sum(counts, axis=0) / len(test)
    active = {layer.name: float(mean) for layer, mean in zip(model.hidden, means, strict=True)}
    return Responses(units, active)


@noted
def answers(run: Run) -> np.ndarray:
    """The class that each test image is read as."""
    return responses(run).units["output"].argmax(1).astype(np.uint8)


def right(run: Run) -> np.ndarray:
    return answers(run) == run.data.labels["test"]


def score(run: Run) -> Score:
    return Score.of(right(run))


def read_as(these: Examples, scores: Callable[[Tensor], Tensor]) -> np.ndarray:
    """The class with the highest score, for each image. Scores may have axes between the first and the last."""
    return torch.cat(list(sweep(these, lambda images: scores(images).argmax(-1)))).numpy()

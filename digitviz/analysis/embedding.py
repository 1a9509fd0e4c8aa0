"""Principal components of what a layer makes of the test images."""

import math

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import adaptive_avg_pool2d

from digitviz.analysis.responses import sweep
from digitviz.cache import Record, measured, stored
from digitviz.networks import PIXELS, Network
from digitviz.run import Run

COMPONENTS = 6
GUIDES = 500  # test images that decide which way an axis points
MOST_FEATURES = 1300  # maps with more numbers than this are averaged down first: the cost grows with their cube


def layers_of(run: Run) -> list[str]:
    return [PIXELS, *run.model.layers]


def usual_layer(run: Run) -> str:
    """The last hidden layer, or the scores of a network that has none."""
    return run.model.hidden[-1].name if run.model.hidden else "output"


@torch.no_grad()
def features(model: Network, layer: str, images: Tensor) -> Tensor:
    """(n, features): a layer's output for each image, as one row."""
    output = model.values_at(images, layer)
    if output.dim() == 4 and output[0].numel() > MOST_FEATURES:
        _, units, height, width = output.shape
        room = max(MOST_FEATURES // units, 1)
        rows = min(height, math.isqrt(room))
        output = adaptive_avg_pool2d(output, (rows, min(width, room if height == 1 else math.isqrt(room))))
    return output.flatten(1)


def is_averaged(model: Network, layer: str) -> bool:
    blank = torch.zeros(1, *model.shape)
    return features(model, layer, blank).numel() < model.values_at(blank, layer).numel()


class Embedding(Record):
    points: np.ndarray  # (test images, COMPONENTS); zero beyond the layer's own number of features
    variance: np.ndarray  # the share that each component keeps
    dimensions: int
    averaged: bool  # whether the layer's maps were averaged down


@measured
def embed(run: Run, layer: str) -> Embedding:
    model, found = run.model, components(run, layer)
    points = torch.cat(list(sweep(run.test, lambda images: _project(model, layer, found, images))))
    return Embedding(points.numpy(), found[-1], len(found) - 2, is_averaged(model, layer))


def project(run: Run, layer: str, images: np.ndarray) -> np.ndarray:
    """Where new images land among the test images: (n, COMPONENTS)."""
    return _project(run.model, layer, components(run, layer), torch.tensor(images).float()).numpy()


def _project(model: Network, layer: str, found: np.ndarray, images: Tensor) -> Tensor:
    return features(model, layer, images) @ torch.from_numpy(found[:-2]) - torch.from_numpy(found[-2])


@stored(version=1)
def components(run: Run, layer: str) -> np.ndarray:
    """A column for each component: its axis, then the mean along it, then its share of the variance.

    An axis may point either way, so each epoch's follow those of its neighbour towards the kept epoch.
    """
    if run.epoch != run.kept and layer == PIXELS:
        return components(run.at(run.kept), layer)
    found = _exact_pca(run, layer)
    if run.epoch != run.kept:
        neighbour = run.at(run.epochs[run.epochs.index(run.epoch) + (1 if run.epoch < run.kept else -1)])
        images = run.test[:GUIDES].images
        ours = _project(run.model, layer, found, torch.from_numpy(images)).numpy()
        found[:-1] *= np.where((ours * project(neighbour, layer, images)).sum(0) < 0, -1, 1)
    return found


def _exact_pca(run: Run, layer: str) -> np.ndarray:
    model = run.model
    size = features(model, layer, torch.zeros(1, *model.shape)).shape[1]
    total, products = torch.zeros(size, dtype=torch.float64), torch.zeros(size, size, dtype=torch.float64)

    def add(images: Tensor) -> None:
        rows = features(model, layer, images).double()
        total.add_(rows.sum(0))
        products.addmm_(rows.T, rows)

    list(sweep(run.test, add))
    centred = products.addr_(total, total, alpha=-1 / len(run.test))
    spreads, axes = torch.linalg.eigh(centred)  # in rising order
    axes, shares = (
        axes.flip(1)[:, :COMPONENTS],
        spreads.flip(0)[:COMPONENTS].clamp(min=0) / spreads.sum().clamp(min=1e-6),
    )
    axes = axes * axes.gather(0, axes.abs().argmax(0, keepdim=True)).sign()  # each axis's largest entry is positive
    found = torch.vstack([axes, total @ axes / len(run.test), shares]).float().numpy()
    return np.pad(found, ((0, 0), (0, COMPONENTS - found.shape[1])))

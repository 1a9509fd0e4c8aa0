"""Principal components of what a layer makes of the test images."""

import math
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import adaptive_avg_pool2d

from digitviz.analysis.responses import sweep
from digitviz.cache import measured, stored
from digitviz.networks import Network
from digitviz.run import Run

PIXELS = "pixels"
COMPONENTS = 6
GUIDES = 500  # test images that decide which way an axis points
MOST_FEATURES = 1300  # maps with more numbers than this are averaged down first: the cost grows with their cube


def layers_of(run: Run) -> list[str]:
    return [PIXELS, *run.model.layers]


def usual_layer(run: Run) -> str:
    """The last hidden layer, or the scores of a network that has none."""
    return run.model.hidden[-1].name if run.model.hidden else "output"


def _output(model: Network, layer: str, images: Tensor) -> Tensor:
    return model.through(images, 0, 0 if layer == PIXELS else model.layers[layer].stop)


@torch.no_grad()
def features(model: Network, layer: str, images: Tensor) -> Tensor:
    """(n, features): a layer's output for each image, as one row."""
    output = _output(model, layer, images)
    if output.dim() == 4 and output[0].numel() > MOST_FEATURES:
        output = adaptive_avg_pool2d(output, max(math.isqrt(MOST_FEATURES // output.shape[1]), 1))
    return output.flatten(1)


@dataclass(frozen=True)
class Embedding:
    points: np.ndarray  # (test images, COMPONENTS); zero beyond the layer's own number of features
    variance: np.ndarray  # the share that each component keeps
    dimensions: int
    averaged: bool  # whether the layer's maps were averaged down


@measured
def embed(run: Run, layer: str) -> Embedding:
    model, found = run.model, components(run, layer)
    points = torch.cat(list(sweep(run.test, lambda images: _project(model, layer, found, images))))
    whole = _output(model, layer, torch.zeros(1, *model.shape)).numel()
    return Embedding(points.numpy(), found[-1], len(found) - 2, averaged=whole > len(found) - 2)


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


@dataclass(frozen=True)
class Plane:
    """Which picture of a run is meant: two components, counted from 0, of one layer."""

    layer: str
    x: int = 0
    y: int = 1

    def points(self, run: Run) -> np.ndarray:
        return embed(run, self.layer).points[:, [self.x, self.y]]


@measured
def overlap(run: Run, plane: Plane, first: int, second: int) -> tuple[int, int]:
    """Among the images of two classes: how many lie nearest to one of the other class, and out of how many."""
    chosen = np.isin(run.test.labels, (first, second))
    points, labels = plane.points(run)[chosen], run.test.labels[chosen]
    return int((labels[nearest_others(points)] != labels).sum()), len(labels)


def nearest_others(points: np.ndarray) -> np.ndarray:
    """For each point, the nearest other. Each looks left and right, only as far as a nearer one could still be."""
    order = np.argsort(points[:, 0])
    x, y = points[order].T
    nearest, distance = np.arange(len(x)), np.full(len(x), np.inf)
    for step in (1, -1):
        seekers = others = np.arange(len(x))
        while len(seekers):
            others = others + step
            hopeful = (others >= 0) & (others < len(x))
            hopeful &= np.abs(x[others % len(x)] - x[seekers]) < distance[seekers]
            seekers, others = seekers[hopeful], others[hopeful]
            gaps = np.hypot(x[others] - x[seekers], y[others] - y[seekers])
            better = gaps < distance[seekers]
            nearest[seekers[better]], distance[seekers[better]] = others[better], gaps[better]
    return order[nearest][np.argsort(order)]


def picked(points: np.ndarray, trace: np.ndarray, among: np.ndarray) -> np.ndarray:
    """The points inside a lasso, or the dozen nearest to a tap (a trace of one point), out of those marked `among`."""
    candidates = np.flatnonzero(among)
    x, y = points[candidates].T
    if len(trace) < 3:
        distances = np.hypot(x - trace[0, 0], y - trace[0, 1])
        nearest = np.argpartition(distances, 12)[:12] if len(distances) > 12 else np.arange(len(distances))
        return candidates[nearest[np.argsort(distances[nearest])]]
    inside = np.zeros(len(candidates), bool)
    for (x0, y0), (x1, y1) in zip(trace, np.roll(trace, 1, axis=0), strict=True):
        if y0 != y1:  # a point is inside if a ray from it crosses an odd number of edges
            inside ^= ((y0 > y) != (y1 > y)) & (x < x0 + (y - y0) * (x1 - x0) / (y1 - y0))
    return candidates[inside]

"""Principal components of what a layer makes of the test images."""

import math
from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import adaptive_avg_pool2d

from digitviz.analysis.responses import sweep
from digitviz.memo import measured
from digitviz.networks import Network
from digitviz.run import Run

PIXELS = "pixels"
COMPONENTS = 6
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
    mean: np.ndarray  # (features,)
    axes: np.ndarray  # (features, COMPONENTS)
    averaged: bool  # whether the layer's maps were averaged down


@measured
def embed(run: Run, layer: str, epoch: int) -> Embedding:
    """Exact PCA. An axis may point either way, so each epoch's follow those of its neighbour towards the kept epoch."""
    if epoch == run.kept:
        return _principal_components(run, layer, epoch)
    if layer == PIXELS:
        return embed(run, layer, run.kept)
    neighbour = run.epochs[run.epochs.index(epoch) + (1 if epoch < run.kept else -1)]
    guide = embed(run, layer, neighbour)
    found = _principal_components(run, layer, epoch)
    signs = np.where((found.points * guide.points).sum(0) < 0, -1, 1).astype(np.float32)
    return replace(found, points=found.points * signs, axes=found.axes * signs)


def _principal_components(run: Run, layer: str, epoch: int) -> Embedding:
    model = run.model_at(epoch)
    chunks = list(sweep(run.test, lambda images: features(model, layer, images)))
    mean = (torch.stack([chunk.sum(0, dtype=torch.float64) for chunk in chunks]).sum(0) / len(run.test)).float()
    scatter = torch.zeros(len(mean), len(mean), dtype=torch.float64)
    for chunk in chunks:
        centred = chunk.sub_(mean).double()
        scatter.addmm_(centred.T, centred)
    spreads, directions = torch.linalg.eigh(scatter)  # in rising order
    count = min(COMPONENTS, len(mean))
    axes, variance = torch.zeros(len(mean), COMPONENTS), torch.zeros(COMPONENTS)
    axes[:, :count] = directions[:, -count:].flip(1)
    variance[:count] = spreads[-count:].flip(0).clamp(min=0) / spreads.sum().clamp(min=1e-30)
    axes *= axes.gather(0, axes.abs().argmax(0, keepdim=True)).sign()  # each axis's largest entry is positive
    with torch.no_grad():
        averaged = _output(model, layer, torch.zeros(1, *model.shape)).numel() > len(mean)
    points = torch.cat([chunk @ axes for chunk in chunks])
    return Embedding(points.numpy(), variance.numpy(), mean.numpy(), axes.numpy(), averaged)


def project(run: Run, layer: str, images: np.ndarray) -> np.ndarray:
    """Where new images land among the test images: (n, COMPONENTS)."""
    found = embed(run, layer, run.kept)
    rows = features(run.model, layer, torch.tensor(images, dtype=torch.float32))
    return ((rows - torch.from_numpy(found.mean)) @ torch.from_numpy(found.axes)).numpy()


@dataclass(frozen=True)
class Plane:
    """Which picture of a run is meant: two components, counted from 0, of one layer at one epoch."""

    layer: str
    epoch: int
    x: int = 0
    y: int = 1

    def points(self, run: Run) -> np.ndarray:
        return embed(run, self.layer, self.epoch).points[:, [self.x, self.y]]


@measured
def overlap(run: Run, plane: Plane, first: int, second: int) -> tuple[int, int]:
    """Among the images of two classes: how many lie nearest to one of the other class, and out of how many."""
    chosen = np.isin(run.test.labels, (first, second))
    points, labels = torch.from_numpy(plane.points(run)[chosen]), run.test.labels[chosen]
    if len(labels) < 2:
        return 0, len(labels)
    nearest = []
    for number, part in enumerate(points.split(500)):
        distances = torch.cdist(part, points, compute_mode="donot_use_mm_for_euclid_dist")
        distances.diagonal(500 * number).fill_(math.inf)  # no point is its own neighbour
        nearest.append(distances.argmin(1))
    return int((labels[torch.cat(nearest).numpy()] != labels).sum()), len(labels)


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

"""Principal components of what a layer makes of the test images."""

import math
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import adaptive_avg_pool2d

from digitviz.analysis.gallery import Gallery, gallery
from digitviz.analysis.mistakes import confusion, usual_cell
from digitviz.analysis.responses import right, sweep
from digitviz.analysis.subject import Subject, subject
from digitviz.cache import Record, measured, recorded, stored
from digitviz.networks import PIXELS, Network
from digitviz.run import Run

COMPONENTS = 6
ASPECT = 10 / 7  # of the scatter; the stylesheet says the same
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


class Embedding(Record):
    points: np.ndarray  # (test images, COMPONENTS); zero beyond the layer's own number of features
    variance: np.ndarray  # the share that each component keeps
    dimensions: int
    averaged: bool  # whether the layer's maps were averaged down


@measured
def embed(run: Run, layer: str) -> Embedding:
    model, found = run.model, components(run, layer)
    points = torch.cat(list(sweep(run.test, lambda images: _project(model, layer, found, images))))
    whole = model.values_at(torch.zeros(1, *model.shape), layer).numel()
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


def usual_plane(run: Run) -> Plane:
    return Plane(usual_layer(run))


class Scatter(Record):
    """The test images on a plane, in a frame that gives both axes one scale."""

    subject: Subject
    plane: Plane
    embedding: Embedding
    points: np.ndarray  # (test images, 2)
    labels: np.ndarray
    right: np.ndarray
    low: np.ndarray  # the frame's corners
    high: np.ndarray

    def among(self, classes: tuple[int, ...]) -> np.ndarray:
        """Which images are of these classes. None means all."""
        return np.isin(self.labels, classes or range(len(self.subject.classes)))


@recorded
def scatter(run: Run, plane: Plane) -> Scatter:
    embedding = embed(run, plane.layer)
    points = embedding.points[:, [plane.x, plane.y]]
    middle = (points.min(0) + points.max(0)) / 2
    reach = np.array([ASPECT, 1]) * (0.53 * (np.ptp(points, axis=0) / [ASPECT, 1]).max() or 1)
    return Scatter(subject(run), plane, embedding, points, run.test.labels, right(run), middle - reach, middle + reach)


@recorded
def spread_images(run: Run, plane: Plane, classes: tuple[int, ...]) -> Gallery:
    """Images to use as marks: the first in each square of a grid, so that few overlap."""
    found = scatter(run, plane)
    candidates = np.flatnonzero(found.among(classes))
    squares = (found.points[candidates] - found.low) / (found.high - found.low) // [0.056, 0.08]
    return gallery(run, candidates[np.unique(squares, axis=0, return_index=True)[1]], size=len(run.test))


Trace = tuple[tuple[int, int], ...]  # a tap or a lasso, in thousandths of the frame from its top left


class Selection(Record):
    subject: Subject
    trace: Trace
    gallery: Gallery  # the misread first; with no trace, only those
    misread: int


@recorded
def selection(run: Run, plane: Plane, classes: tuple[int, ...], trace: Trace, page: int = 0) -> Selection:
    found = scatter(run, plane)
    if trace:
        top_left, bottom_right = np.array([[found.low[0], found.high[1]], [found.high[0], found.low[1]]])
        corners = top_left + np.array(trace) / 1000 * (bottom_right - top_left)
        chosen = picked(found.points, corners, found.among(classes))
    else:
        chosen = np.flatnonzero(found.among(classes) & ~found.right)
    are_right = found.right[chosen]
    shown = gallery(run, chosen[np.argsort(are_right, kind="stable")], page)
    return Selection(found.subject, trace, shown, int((~are_right).sum()))


def usual_pair(run: Run, classes: tuple[int, ...]) -> tuple[int, ...]:
    """The two classes that are picked out, or else the two that are most often confused."""
    return classes if len(classes) == 2 else usual_cell(run, otherwise=(0, 1))


class Overlap(Record):
    """Of the `total` test images of two classes."""

    subject: Subject
    first: int
    second: int
    mixed: int  # lie nearest to one of the other class
    confused: int  # are read as the other class
    total: int


@measured
def overlap(run: Run, plane: Plane, first: int, second: int) -> Overlap:
    found, counts = scatter(run, plane), confusion(run).counts
    chosen = found.among((first, second))
    labels = found.labels[chosen]
    mixed = int((labels[nearest_others(found.points[chosen])] != labels).sum())
    return Overlap(found.subject, first, second, mixed, int(counts[first, second] + counts[second, first]), len(labels))


def nearest_others(points: np.ndarray) -> np.ndarray:
    """For each point, the nearest other; itself if there is none."""
    from scipy.spatial import KDTree  # SciPy is slow to import

    if len(points) < 2:
        return np.arange(len(points))
    nearest, next_nearest = KDTree(points).query(points, k=2)[1].T
    return np.where(nearest == np.arange(len(points)), next_nearest, nearest)  # among equals, itself may not be first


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

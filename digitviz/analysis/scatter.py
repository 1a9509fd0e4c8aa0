"""An embedding as a picture, and what can be read off it."""

from dataclasses import dataclass

import numpy as np

from digitviz.analysis.embedding import Embedding, embed, usual_layer
from digitviz.analysis.gallery import Gallery, gallery
from digitviz.analysis.mistakes import usual_cell
from digitviz.analysis.responses import answers
from digitviz.analysis.subject import Subject, subject
from digitviz.analysis.tsne import Tsne
from digitviz.cache import Record, measured, recorded
from digitviz.run import Run

ASPECT = 10 / 7  # of the scatter; the stylesheet says the same

type Trace = tuple[tuple[int, int], ...]  # a tap or lasso, in thousandths of the frame from its top left


@dataclass(frozen=True)
class Plane:
    """Which picture of a run is meant: two components, counted from 0, of one layer."""

    layer: str
    x: int = 0
    y: int = 1
    solid: bool = False  # whether the first of the other components gives it depth

    @property
    def axes(self) -> list[int]:
        return [self.x, self.y, min({0, 1, 2} - {self.x, self.y})] if self.solid else [self.x, self.y]


def usual_plane(run: Run) -> Plane:
    return Plane(usual_layer(run))


class Scatter(Record):
    """Test images on a plane, in a frame that gives every axis one scale."""

    subject: Subject
    plane: Plane
    embedding: Embedding | Tsne
    total: int  # how many test images there are
    indices: np.ndarray  # those that are in the picture
    points: np.ndarray  # (those images, axes)
    labels: np.ndarray
    answers: np.ndarray
    low: np.ndarray  # the frame's corners
    high: np.ndarray

    @property
    def right(self) -> np.ndarray:
        return self.answers == self.labels

    def among(self, classes: tuple[int, ...]) -> np.ndarray:
        """Which images are of these classes. None means all."""
        return np.isin(self.labels, classes or range(len(self.subject.classes)))

    def places(self, trace: Trace) -> np.ndarray:
        """Where a trace's corners lie among the points."""
        top_left, bottom_right = np.array([[self.low[0], self.high[1]], [self.high[0], self.low[1]]])
        return top_left + np.array(trace) / 1000 * (bottom_right - top_left)


@recorded
def scatter(run: Run, plane: Plane, tsne: Tsne | None = None) -> Scatter:
    """Of principal components, unless it is given the layer's t-SNE."""
    embedding = tsne or embed(run, plane.layer)
    indices = tsne.indices if tsne else np.arange(len(run.test), dtype=np.int32)
    points, sides = embedding.points[:, plane.axes], np.array([ASPECT, 1, 1][: len(plane.axes)])
    middle = (points.min(0) + points.max(0)) / 2
    reach = sides * (0.53 * (np.ptp(points, axis=0) / sides).max() or 1)
    images = len(run.test), indices, points, run.test.labels[indices], answers(run)[indices]
    return Scatter(subject(run), plane, embedding, *images, middle - reach, middle + reach)


@recorded
def spread_images(run: Run, found: Scatter, classes: tuple[int, ...], zoom: Trace) -> Gallery:
    """Images to use as marks: the first in each square of a grid over the part that is shown, so that few overlap."""
    top_left, bottom_right = found.places(zoom)
    shares = (found.points[:, :2] - top_left) / (bottom_right - top_left)
    candidates = np.flatnonzero(found.among(classes) & ((shares >= 0) & (shares <= 1)).all(1))
    firsts = np.unique(shares[candidates] // [0.056, 0.08], axis=0, return_index=True)[1]
    return gallery(run, found.indices[candidates[firsts]], size=found.total)


class Selection(Record):
    subject: Subject
    lasso: Trace
    gallery: Gallery  # the misread first; with no lasso, only those
    misread: int


@recorded
def selection(run: Run, found: Scatter, classes: tuple[int, ...], lasso: Trace, page: int = 0) -> Selection:
    wanted = inside(found.points[:, :2], found.places(lasso)) if lasso else ~found.right
    chosen = np.flatnonzero(found.among(classes) & wanted)
    are_right = found.right[chosen]
    shown = gallery(run, found.indices[chosen[np.argsort(are_right, kind="stable")]], page)
    return Selection(found.subject, lasso, shown, int((~are_right).sum()))


def tapped(found: Scatter, classes: tuple[int, ...], tap: Trace) -> int | None:
    """The image of these classes that is nearest to a tap."""
    candidates = np.flatnonzero(found.among(classes))
    distances = np.linalg.norm(found.points[candidates, :2] - found.places(tap)[0], axis=1)
    return int(found.indices[candidates[distances.argmin()]]) if len(candidates) else None


def usual_pair(run: Run, classes: tuple[int, ...]) -> tuple[int, ...]:
    """The two classes that are picked out, or else the two that are most often confused."""
    return classes if len(classes) == 2 else usual_cell(run, otherwise=(0, 1))


class Overlap(Record):
    """Of the `total` images of two classes in a picture."""

    subject: Subject
    first: int
    second: int
    mixed: int  # lie nearest to one of the other class
    confused: int  # are read as the other class
    total: int


@measured
def overlap(found: Scatter, first: int, second: int) -> Overlap:
    chosen = found.among((first, second))
    labels = found.labels[chosen]
    mixed = int((labels[nearest_others(found.points[chosen])] != labels).sum())
    confused = int((found.answers[chosen] == np.where(labels == first, second, first)).sum())
    return Overlap(found.subject, first, second, mixed, confused, len(labels))


def nearest_others(points: np.ndarray) -> np.ndarray:
    """For each point, the nearest other; itself if there is none."""
    from scipy.spatial import KDTree  # SciPy is slow to import

    if len(points) < 2:
        return np.arange(len(points))
    nearest, next_nearest = KDTree(points).query(points, k=2)[1].T
    return np.where(nearest == np.arange(len(points)), next_nearest, nearest)  # among equals, itself may not be first


def inside(points: np.ndarray, lasso: np.ndarray) -> np.ndarray:
    """A point is inside if a ray from it crosses an odd number of the lasso's edges."""
    (x, y), odd = points.T, np.zeros(len(points), bool)
    for (x0, y0), (x1, y1) in zip(lasso, np.roll(lasso, 1, axis=0), strict=True):
        if y0 != y1:
            odd ^= ((y0 > y) != (y1 > y)) & (x < x0 + (y - y0) * (x1 - x0) / (y1 - y0))
    return odd

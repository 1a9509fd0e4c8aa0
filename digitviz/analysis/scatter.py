"""Two components of an embedding as a picture, and what can be read off it."""

from dataclasses import dataclass

import numpy as np

from digitviz.analysis.embedding import Embedding, embed, usual_layer
from digitviz.analysis.gallery import Gallery, gallery
from digitviz.analysis.mistakes import confusion, usual_cell
from digitviz.analysis.responses import right
from digitviz.analysis.subject import Subject, subject
from digitviz.cache import Record, measured, recorded
from digitviz.run import Run

ASPECT = 10 / 7  # of the scatter; the stylesheet says the same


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

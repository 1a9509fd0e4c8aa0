"""The test images that a layer puts nearest to one of them, in all of its dimensions."""

import numpy as np
import torch
from torch import Tensor

from digitviz.analysis.gallery import Gallery, gallery
from digitviz.analysis.responses import sweep
from digitviz.analysis.scatter import Scatter
from digitviz.analysis.tsne import NEIGHBOURS
from digitviz.cache import Record, measured, recorded
from digitviz.examples import CHUNK
from digitviz.run import Run

DIRECTIONS = 32  # numbers kept for each image
BATCH = 100  # images that are measured at a time


class LayerNeighbours(Record):
    layer: str
    dimensions: int
    gallery: Gallery  # the image itself, and then its neighbours, nearest first
    distances: np.ndarray  # Euclidean, for each of those
    among: int  # how many images are in the picture
    near_in_picture: int | None  # how many of the neighbours are also its nearest there; None if it is not there


@recorded
def layer_neighbours(run: Run, picture: Scatter, image: int) -> LayerNeighbours:
    """Among the images of the picture."""
    layer, others = picture.plane.layer, picture.indices != image
    found, distances = nearest(run, layer, image, picture.indices[others])
    near = None
    if not others.all():
        apart = np.linalg.norm(picture.points[others] - picture.points[~others], axis=1)
        near = int(np.isin(found, picture.indices[others][np.argsort(apart, kind="stable")[:NEIGHBOURS]]).sum())
    shown = gallery(run, np.concatenate([[image], found]))
    dimensions = _rows(run, layer, np.array([image])).shape[1]
    return LayerNeighbours(layer, dimensions, shown, np.append(0, distances), len(picture.indices), near)


def nearest(run: Run, layer: str, image: int, among: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The exact nearest, and their distances. It measures the likeliest first, until no other can beat them."""
    summaries, own = _summaries(run, layer), _rows(run, layer, np.array([image]))
    rounding = 2e-3 * np.abs(summaries).max()
    at_least = np.linalg.norm(summaries[among] - summaries[image], axis=1) - rounding
    order = np.argsort(at_least, kind="stable")
    found, distances = among[:0], np.zeros(0)
    for start in range(0, len(order), BATCH):
        if len(found) == NEIGHBOURS and distances[-1] <= at_least[order[start]]:
            break
        batch = among[order[start : start + BATCH]]
        found = np.append(found, batch)
        distances = np.append(distances, (_rows(run, layer, batch) - own).norm(dim=1).numpy())
        best = np.lexsort((found, distances))[:NEIGHBOURS]
        found, distances = found[best], distances[best]
    return found, distances


def _rows(run: Run, layer: str, which: np.ndarray) -> Tensor:
    return torch.cat(list(sweep(run.test[which], lambda images: run.model.values_at(images, layer).flatten(1))))


@measured
def _summaries(run: Run, layer: str) -> np.ndarray:
    """How far each image goes along a few directions, and the length of what is left over.

    Two summaries are never further apart than their images. A whole layer would be too large to keep.
    """
    some = _rows(run, layer, np.arange(min(CHUNK, len(run.test))))
    mean = some.mean(0)
    directions = torch.linalg.svd(some - mean, full_matrices=False).Vh[:DIRECTIONS]

    def summarise(images: Tensor) -> Tensor:
        centred = run.model.values_at(images, layer).flatten(1) - mean
        along = centred @ directions.T
        left = centred.norm(dim=1).square() - along.norm(dim=1).square()
        return torch.column_stack([along, left.clamp(min=0).sqrt()])

    return torch.cat(list(sweep(run.test, summarise))).numpy()

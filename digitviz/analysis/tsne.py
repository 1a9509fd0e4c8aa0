"""t-SNE of what a layer makes of the test images: a picture that keeps neighbours together, and little else."""

from collections.abc import Callable
from functools import partial

import numpy as np
import torch

from digitviz.analysis.embedding import embed, features, is_averaged
from digitviz.analysis.responses import sweep
from digitviz.analysis.tsne_fit import fit, fit_in_a_process
from digitviz.cache import Record, is_stored, recorded, stored
from digitviz.networks import PIXELS
from digitviz.run import Run

MOST_IMAGES = 2000  # which take about five seconds
NEIGHBOURS = 10


class Tsne(Record):
    indices: np.ndarray  # of the test images that it places
    points: np.ndarray  # (those images, 2)
    kept: float  # the share of their nearest neighbours in the layer that are also their nearest in the picture
    kept_by_pca: float  # the same for the first two principal components
    averaged: bool  # whether the layer's maps were averaged down


@recorded
def tsne(run: Run, layer: str) -> Tsne:
    return _record(run, layer, tsne_places(_view(run, layer), layer))


def is_ready(run: Run, layer: str) -> bool:
    return is_stored(tsne_places, _view(run, layer), layer)


def tsne_as_a_job(run: Run, layer: str, tell: Callable[[float], None]) -> Tsne:
    return _record(run, layer, _places(run, layer, partial(fit_in_a_process, tell=tell)))


@stored(version=1)
def tsne_places(run: Run, layer: str) -> np.ndarray:
    """A row for each image of the sample, and then one with `kept` and `kept_by_pca`."""
    return _places(run, layer, fit)


def sample(run: Run) -> np.ndarray:
    """The same test images for every layer and epoch."""
    return np.sort(np.random.default_rng(0).permutation(len(run.test))[:MOST_IMAGES])


def neighbours_kept(rows: np.ndarray, places: np.ndarray) -> float:
    """Any that ties with the last neighbour counts as one: a narrow ReLU layer puts many images on one point."""
    count = min(NEIGHBOURS, len(rows) - 1)

    def distances(points: np.ndarray) -> torch.Tensor:
        centred = torch.from_numpy(points - points.mean(0)).double()
        return torch.cdist(centred, centred).fill_diagonal_(torch.inf)

    apart, rounding = distances(rows), 1e-6 * float(np.ptp(rows, axis=0).max())
    furthest = apart.topk(count, largest=False).values[:, -1:]
    shown = apart.gather(1, distances(places).topk(count, largest=False).indices)
    return float((shown <= furthest + rounding).sum() / max(count * len(rows), 1))


def _places(run: Run, layer: str, fit: Callable[[np.ndarray, np.ndarray], np.ndarray]) -> np.ndarray:
    """It starts from the principal components, so it needs no seed, and neighbouring epochs tend to look alike."""
    chosen = sample(run)
    rows = torch.cat(list(sweep(run.test[chosen], lambda images: features(run.model, layer, images)))).numpy()
    start = embed(run, layer).points[chosen, :2]
    places = fit(rows, start)
    return np.vstack([places, [neighbours_kept(rows, places), neighbours_kept(rows, start)]]).astype(np.float32)


def _record(run: Run, layer: str, found: np.ndarray) -> Tsne:
    kept, kept_by_pca = found[-1].tolist()
    return Tsne(sample(run), found[:-1], kept, kept_by_pca, is_averaged(run.model, layer))


def _view(run: Run, layer: str) -> Run:
    """The pixels are the same at every epoch."""
    return run.at(run.kept) if layer == PIXELS else run

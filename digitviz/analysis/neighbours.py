"""The training images nearest to a drawing, and whether even the nearest is far away."""

import numpy as np

from digitviz.cache import Record, measured
from digitviz.datasets import Dataset, to_floats

DIRECTIONS = 48  # numbers kept for each training image
BATCH = 256  # images at a time
PROBES = 150  # training images that set the threshold
MARGIN = 1.05  # on both limits, since a new writer is a little unlike those in the data


class Neighbours(Record):
    indices: np.ndarray  # into data.pixels("train"), nearest first
    images: np.ndarray
    labels: list[int]
    classes: tuple[str, ...]
    train_word: str
    distances: np.ndarray  # Euclidean, between images from 0 to 1
    threshold: float  # just over a typical training image's distance to the nearest one of another class
    blot: bool  # more ink than any training image: on a small grid a scribble fills in, and is then near a fat 8

    @property
    def far(self) -> bool:
        """Whether the image is unlike anything in the training data."""
        return self.blot or bool(self.distances[0] > self.threshold)


class _Index(Record):
    """Every training image in a few numbers. Two summaries are never further apart than their images."""

    mean: np.ndarray  # (pixels,)
    directions: np.ndarray  # (pixels, DIRECTIONS): the first principal components
    summaries: np.ndarray  # (images, DIRECTIONS + 1)
    squares: np.ndarray  # (images,): each summary's squared length
    most_ink: float  # the largest sum of one image's pixels


def nearest(data: Dataset, image: np.ndarray, count: int = 6) -> Neighbours:
    """The exact nearest training images to one image of the data set's shape, from 0 to 1."""
    row = np.asarray(image, np.float32).ravel()
    blot = bool(row.sum() > MARGIN * _index(data).most_ink)
    indices, distances = _search(data, row, count)
    images, labels = to_floats(data.pixels("train")[indices], data.peak), data.labels["train"][indices].tolist()
    return Neighbours(indices, images, labels, data.classes, data.train_word, distances, _threshold(data), blot)


def _rows(data: Dataset, which: slice | np.ndarray) -> np.ndarray:
    pixels = data.pixels("train")[which]
    return to_floats(pixels.reshape(len(pixels), -1), data.peak)


def _squares(rows: np.ndarray) -> np.ndarray:
    return np.einsum("ij,ij->i", rows, rows)


def _summarise(centred: np.ndarray, directions: np.ndarray) -> np.ndarray:
    """How far images go along each direction, and the length of what is left over."""
    along = centred @ directions
    left = _squares(centred) - _squares(along)
    return np.column_stack([along, np.sqrt(left.clip(0))])


@measured
def _index(data: Dataset) -> _Index:
    total = len(data.labels["train"])
    sample = _rows(data, slice(None, None, max(total // 1000, 1)))
    mean = sample.mean(0)
    sample -= mean
    directions = sample[:DIRECTIONS].T
    for _ in range(4):  # power iteration: rough components make the search slower, but never wrong
        directions = np.linalg.qr(sample.T @ (sample @ directions)).Q
    summaries = np.empty((total, directions.shape[1] + 1), np.float32)
    most_ink = 0.0
    for start in range(0, total, BATCH):
        rows = _rows(data, slice(start, start + BATCH))
        summaries[start : start + BATCH] = _summarise(rows - mean, directions)
        most_ink = max(most_ink, float(rows.sum(1).max()))
    return _Index(mean, directions, summaries, _squares(summaries), most_ink)


def _search(data: Dataset, row: np.ndarray, count: int, but_class: int = -1) -> tuple[np.ndarray, np.ndarray]:
    """Measure the likeliest images, then every other whose summary is near enough for it to beat them."""

    def measure(which: np.ndarray) -> np.ndarray:
        gaps = (_rows(data, which[start : start + BATCH]) - row for start in range(0, len(which), BATCH))
        return np.concatenate([_squares(gap) for gap in gaps])

    index = _index(data)
    summary = _summarise(row[None] - index.mean, index.directions)[0]
    at_least = index.squares - 2 * (index.summaries @ summary) + summary @ summary  # squared distances
    allowed = np.flatnonzero(data.labels["train"] != but_class)
    at_least = at_least[allowed]
    likeliest = allowed[np.argpartition(at_least, min(count + BATCH, len(allowed) - 1))[: count + BATCH]]
    to_beat = np.sort(measure(likeliest))[:count][-1]
    rivals = allowed[at_least <= to_beat + 1e-3 * (index.squares.max() + to_beat)]  # a margin for rounding
    squared = measure(rivals)
    best = np.argsort(squared, kind="stable")[:count]
    return rivals[best], np.sqrt(squared[best])


@measured
def _threshold(data: Dataset) -> float:
    """The gap between classes. The gap within one would be too strict: it shrinks when writers repeat themselves."""
    labels = data.labels["train"]
    if labels.min() == labels.max():
        return np.inf
    probes = np.random.default_rng(0).permutation(len(labels))[:PROBES]
    gaps = [_search(data, row, 1, label)[1] for row, label in zip(_rows(data, probes), labels[probes], strict=True)]
    return MARGIN * float(np.median(gaps))

"""Some test images, and how a network reads them."""

import math
from itertools import zip_longest

import numpy as np

from digitviz.analysis.responses import answers
from digitviz.analysis.subject import Subject, subject
from digitviz.cache import Record, recorded
from digitviz.datasets import Dataset
from digitviz.examples import Examples
from digitviz.run import Run

PAGE = 24


class Gallery(Record):
    """One page out of `total` images, from number `start` on."""

    subject: Subject
    indices: list[int]
    examples: Examples  # as the network gets them
    answers: list[int]
    start: int
    total: int


def gallery(run: Run, indices: np.ndarray, page: int = 0, size: int = PAGE) -> Gallery:
    """The pages go round: after the last comes the first."""
    start = page % max(math.ceil(len(indices) / size), 1) * size
    shown = indices[start : start + size]
    return Gallery(subject(run), shown.tolist(), run.test[shown], answers(run)[shown].tolist(), start, len(indices))


@recorded
def samples(data: Dataset) -> np.ndarray:
    """Twenty test images, going round the classes."""
    labels = data.labels["test"]
    firsts = [np.flatnonzero(labels == label)[:10].tolist() for label in np.unique(labels)]
    return np.array([index for turn in zip_longest(*firsts) for index in turn if index is not None][:20])


@recorded
def sample_gallery(run: Run) -> Gallery:
    return gallery(run, samples(run.data))


def usual_image(data: Dataset) -> int:
    """The test image that a page shows until another is chosen."""
    return int(samples(data)[:4][-1])

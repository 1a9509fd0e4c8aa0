"""Which classes are confused, and how two networks differ on the same images."""

from dataclasses import dataclass

import numpy as np

from digitviz.analysis.responses import answers, right
from digitviz.analysis.statistics import Difference, Score
from digitviz.cache import measured
from digitviz.run import Run


@dataclass(frozen=True)
class Confusion:
    counts: np.ndarray  # [written, read]

    @classmethod
    def of(cls, written: np.ndarray, read: np.ndarray, classes: int) -> "Confusion":
        return cls(np.bincount(written * classes + read, minlength=classes**2).reshape(classes, classes))

    @property
    def row_shares(self) -> np.ndarray:
        return self.counts / self.counts.sum(1, keepdims=True).clip(1)

    def recall(self, label: int) -> Score:
        """Of the images written as a class, those read as it."""
        return Score(int(self.counts[label, label]), int(self.counts[label].sum()))

    def precision(self, label: int) -> Score:
        """Of the images read as a class, those written as it."""
        return Score(int(self.counts[label, label]), int(self.counts[:, label].sum()))

    def commonest(self, most: int = 5) -> list[tuple[int, int, int]]:
        """(written, read, count) for the commonest mistakes."""
        wrong = self.counts * (1 - np.eye(len(self.counts), dtype=int))
        cells = [divmod(place, len(wrong)) for place in np.argsort(-wrong, axis=None, kind="stable")[:most].tolist()]
        return [(written, read, int(wrong[written, read])) for written, read in cells if wrong[written, read]]


@measured
def confusion(run: Run) -> Confusion:
    return Confusion.of(run.data.labels["test"], answers(run), len(run.data.classes))


def images_in_cell(run: Run, written: int, read: int) -> np.ndarray:
    return np.flatnonzero((run.test.labels == written) & (answers(run) == read))


@dataclass(frozen=True)
class Comparison:
    fixed: np.ndarray  # test images that the first network reads correctly and the second does not
    broken: np.ndarray  # the other way round
    difference: Difference  # first − second, as a share of the images


@measured
def compare(first: Run, second: Run) -> Comparison:
    """Two networks for one data set. Each gets the test images in its own arrangement."""
    ours, theirs = right(first), right(second)
    return Comparison(
        np.flatnonzero(ours & ~theirs), np.flatnonzero(theirs & ~ours), Difference.of_answers(ours, theirs)
    )

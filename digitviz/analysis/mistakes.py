"""Which classes are confused, and how two networks differ on the same images."""

import numpy as np

from digitviz.analysis.gallery import Gallery, gallery
from digitviz.analysis.responses import answers, right
from digitviz.analysis.statistics import Difference, Score
from digitviz.analysis.subject import Subject, subject
from digitviz.cache import Record, measured, recorded
from digitviz.run import Run

TIMES = {1: "once", 2: "twice"}


class Confusion(Record):
    counts: np.ndarray  # [written, read]
    subject: Subject

    @classmethod
    def of(cls, written: np.ndarray, read: np.ndarray, reader: Subject) -> "Confusion":
        size = len(reader.classes)
        counts = np.bincount(written * size + read, minlength=size**2).reshape(size, size)
        return cls(counts, reader)

    @property
    def classes(self) -> tuple[str, ...]:
        return self.subject.classes

    @property
    def score(self) -> Score:
        return Score(int(self.counts.trace()), int(self.counts.sum()))

    @property
    def row_shares(self) -> np.ndarray:
        return self.counts / self.counts.sum(1, keepdims=True).clip(1)

    @property
    def recall(self) -> list[Score]:
        """Of the images written as each class, those read as it."""
        return list(map(Score, self.counts.diagonal().tolist(), self.counts.sum(1).tolist()))

    @property
    def precision(self) -> list[Score]:
        """Of the images read as each class, those written as it."""
        return list(map(Score, self.counts.diagonal().tolist(), self.counts.sum(0).tolist()))

    def commonest(self, most: int = 5) -> list[tuple[int, int, int]]:
        """(written, read, count) for the commonest mistakes."""
        wrong = self.counts * (1 - np.eye(len(self.counts), dtype=int))
        cells = [divmod(place, len(wrong)) for place in np.argsort(-wrong, axis=None, kind="stable")[:most].tolist()]
        return [(written, read, int(wrong[written, read])) for written, read in cells if wrong[written, read]]

    def verdict(self, most: int) -> str:
        found = [
            f"{self.classes[written]} read as {self.classes[read]} ({TIMES.get(count, f'{count:,} times')})"
            for written, read, count in self.commonest(most)
        ]
        return f"Commonest: {', '.join(found)}." if found else "It makes no mistake on the test images."


@measured
def confusion(run: Run) -> Confusion:
    return Confusion.of(run.data.labels["test"], answers(run), subject(run))


@recorded
def usual_cell(run: Run, otherwise: tuple[int, int] = (0, 0)) -> tuple[int, int]:
    """The commonest mistake."""
    return next(((written, read) for written, read, _ in confusion(run).commonest(1)), otherwise)


@recorded
def cell_gallery(run: Run, written: int, read: int, page: int = 0) -> Gallery:
    return gallery(run, np.flatnonzero((run.test.labels == written) & (answers(run) == read)), page)


def first_in_cell(run: Run, written: int, read: int) -> int | None:
    return next(iter(cell_gallery(run, written, read).indices), None)


class Comparison(Record):
    titles: tuple[str, str]
    confusions: tuple[Confusion, Confusion]
    fixed: np.ndarray  # test images that the first network reads correctly and the second does not
    broken: np.ndarray  # the other way round
    difference: Difference  # first − second, as a share of the images

    @property
    def verdict(self) -> str:
        return self.difference.verdict(*self.titles)


@measured
def compare(first: Run, second: Run) -> Comparison:
    """Two networks for one data set. Each gets the test images in its own arrangement."""
    ours, theirs = right(first), right(second)
    return Comparison(
        (subject(first).full_title, subject(second).full_title),
        (confusion(first), confusion(second)),
        np.flatnonzero(ours & ~theirs),
        np.flatnonzero(theirs & ~ours),
        Difference.of_answers(ours, theirs),
    )


@recorded
def fixes(first: Run, second: Run, page: int = 0) -> Gallery:
    """The images that only the first network reads correctly, as the second misreads them."""
    return gallery(second, compare(first, second).fixed, page)

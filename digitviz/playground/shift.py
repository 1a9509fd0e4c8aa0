"""Shift, rotate and add noise to the test images, and see what a network still reads."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Tensor

from digitviz import transforms
from digitviz.analysis.reading import Reading, explain
from digitviz.analysis.responses import read_as, right
from digitviz.analysis.shifts import OFFSETS, REACH, natural_test, shuffled_as_test
from digitviz.analysis.statistics import Score, sum_by_class
from digitviz.analysis.subject import Subject, subject
from digitviz.cache import Record, is_stored, measured, recorded, stored
from digitviz.examples import CHUNK, Examples
from digitviz.run import Run


@dataclass(frozen=True)
class Disturbance:
    dx: int = 0  # pixels to the right
    dy: int = 0  # pixels down
    degrees: int = 0  # clockwise
    noise: float = 0  # the standard deviation of what is added to each pixel

    def apply(self, images: np.ndarray, first: int = 0) -> np.ndarray:
        """Disturb at most a chunk of test images, starting at number `first`: an image's noise is always the same."""
        images = transforms.shift(transforms.rotate(images, self.degrees), self.dx, self.dy)
        if self.noise:
            images = transforms.add_noise(images, self.noise * _noise(images.shape[1:])[first % CHUNK :][: len(images)])
        return images

    def __str__(self) -> str:
        changes = {
            f"moved {abs(self.dx)} {'right' if self.dx > 0 else 'left'}": self.dx,
            f"moved {abs(self.dy)} {'down' if self.dy > 0 else 'up'}": self.dy,
            f"turned {abs(self.degrees)}° {'clockwise' if self.degrees > 0 else 'anticlockwise'}": self.degrees,
            f"given noise of {self.noise:g}": self.noise,
        }
        return " and ".join(words for words, amount in changes.items() if amount) or "left as it is"


USUAL = Disturbance(dx=-1)


class DisturbedImage(Record):
    index: int
    label: int
    how: Disturbance
    before: Reading
    after: Reading


@recorded
def disturb_image(run: Run, index: int, how: Disturbance) -> DisturbedImage:
    label = int(run.test.labels[index])
    before, after = (explain(run, disturbed_input(run, index, way), label) for way in (Disturbance(), how))
    return DisturbedImage(index, label, how, before, after)


class DisturbedTest(Record):
    subject: Subject
    how: Disturbance
    before: list[int]  # test images right, by class
    after: list[int]
    totals: list[int]

    @property
    def score(self) -> Score:
        return Score(sum(self.after), sum(self.totals))


@recorded
def disturb_test(run: Run, how: Disturbance) -> DisturbedTest:
    before, after = (right_by_class(run, way).tolist() for way in (Disturbance(), how))
    totals = np.bincount(run.test.labels, minlength=len(run.data.classes)).tolist()
    return DisturbedTest(subject(run), how, before, after, totals)


class ShiftMap(Record):
    """The score for every shift, and one test image under one of them."""

    subject: Subject
    counts: np.ndarray  # [dy + REACH, dx + REACH]
    total: int
    how: Disturbance
    index: int
    image: np.ndarray
    answer: int

    def score(self, dx: int, dy: int) -> Score:
        return Score(int(self.counts[dy + REACH, dx + REACH]), self.total)


@recorded
def shift_map(run: Run, dx: int, dy: int, index: int) -> ShiftMap:
    how = Disturbance(dx, dy)
    image = disturbed_input(run, index, how)
    answer = int(run.predict(image[None]).argmax())
    return ShiftMap(subject(run), offset_map(run).sum(2), len(run.test), how, index, image, answer)


@measured
def _noise(shape: tuple[int, int]) -> np.ndarray:
    return np.random.default_rng(0).standard_normal((CHUNK, *shape), np.float32)


def disturbed_input(run: Run, index: int, how: Disturbance) -> np.ndarray:
    """One disturbed test image, as the network gets it."""
    return _as_input(run, natural_test(run)[[index]].images, index, how)[0]


def _as_input(run: Run, images: np.ndarray, first: int, how: Disturbance) -> np.ndarray:
    return shuffled_as_test(run, how.apply(images, first), slice(first, first + len(images)))


@measured
def most_fragile(run: Run) -> int:
    """Among the first test images that are read correctly, the one that small shifts break most, USUAL above all."""
    ways = [USUAL, *(Disturbance(dx, dy) for dx, dy in [(1, 0), (0, 1), (0, -1), (2, 0), (0, 2)])]
    these = natural_test(run)[:1000]
    broken = (_read(run, these, ways) != these.labels[:, None]) & right(run)[: len(these), None]
    return max(range(len(these)), key=lambda index: (broken[index, 0], broken[index].sum()))


@measured
def right_by_class(run: Run, how: Disturbance) -> np.ndarray:
    """How many disturbed test images of each class are read correctly."""
    if how == Disturbance():
        return sum_by_class(right(run), run.test.labels, len(run.data.classes))
    if is_stored(offset_map, run) and replace(how, dx=0, dy=0) == Disturbance() and {how.dx, how.dy} <= set(OFFSETS):
        return offset_map(run)[how.dy + REACH, how.dx + REACH]
    return _right_by_class(run, [how])[0]


@stored(version=1)
def offset_map(run: Run) -> np.ndarray:
    """right_by_class for every shift: [dy + REACH, dx + REACH, class]."""
    return np.stack([_offset_row(run, dy) for dy in OFFSETS])


def measure_map(run: Run, tell: Callable[[float], None]) -> np.ndarray:
    """offset_map, with word of its progress."""
    for done, dy in enumerate(OFFSETS):
        tell(done / len(OFFSETS))
        _offset_row(run, dy)
    return offset_map(run)


@measured
def _offset_row(run: Run, dy: int) -> np.ndarray:
    return _right_by_class(run, [Disturbance(dx, dy) for dx in OFFSETS])


def _right_by_class(run: Run, ways: list[Disturbance]) -> np.ndarray:
    test = natural_test(run)
    return sum_by_class(_read(run, test, ways) == test.labels[:, None], test.labels, len(run.data.classes)).T


def _read(run: Run, these: Examples, ways: list[Disturbance]) -> np.ndarray:
    """(images, ways): the class that each is read as. `these` are the start of `natural_test`."""

    def read_chunk(first: int) -> np.ndarray:
        def scores(images: Tensor) -> Tensor:
            versions = (_as_input(run, images.numpy(), first, how) for how in ways)
            return torch.stack([run.model(torch.from_numpy(version)) for version in versions], dim=1)

        return read_as(these[first : first + CHUNK], scores)

    return np.concatenate([read_chunk(first) for first in range(0, len(these), CHUNK)])

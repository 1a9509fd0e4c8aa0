"""How sure a network is of the test images, in two tables that are small enough to store for every shift."""

from typing import NamedTuple

import numpy as np
from torch import Tensor

from digitviz.analysis.shifts import OFFSETS, shifted_test
from digitviz.analysis.temperature import scores_on, temperature
from digitviz.cache import measured, stored
from digitviz.run import Run

BINS = 10
# Where each bin starts, and then finer steps through the last one, which holds most answers.
LEVELS = (*(number / BINS for number in range(BINS)), 0.95, 0.99, 0.999, 0.9999)
SUREST = 12  # mistakes that are kept from each bin


class Answers(NamedTuple):
    read: np.ndarray
    confidence: np.ndarray  # the probability of the class that is read
    right: np.ndarray


@measured
def _test_scores(run: Run, dx: int) -> Tensor:
    return scores_on(run, shifted_test(run, dx))


def answers(run: Run, dx: int, tempered: bool) -> Answers:
    scores = _test_scores(run, dx).double()
    divisor = (temperature(run).value if tempered else None) or 1
    read = scores.argmax(1).numpy()
    return Answers(read, (scores / divisor).softmax(1).amax(1).numpy(), read == run.test.labels)


def bin_of(confidence: np.ndarray) -> np.ndarray:
    return np.digitize(confidence, LEVELS[1:BINS])


@stored(version=1)
def confidence_totals(run: Run, dx: int, tempered: bool) -> np.ndarray:
    """(LEVELS, 3): of the answers at least that sure, how many there are, how many are right, and their confidence."""
    _, confidence, right = answers(run, dx, tempered)
    reached = [confidence >= level for level in LEVELS]
    return np.array([(these.sum(), right[these].sum(), confidence[these].sum()) for these in reached])


@stored(version=1)
def surest_mistakes(run: Run, dx: int, tempered: bool) -> np.ndarray:
    """(mistakes, 3): the image, what it is read as, and the confidence. The surest of every bin, surest first."""
    read, confidence, right = answers(run, dx, tempered)
    wrong = np.flatnonzero(~right)
    wrong = wrong[np.argsort(-confidence[wrong], kind="stable")]
    bins = bin_of(confidence[wrong])
    kept = np.concatenate([wrong[bins == number][:SUREST] for number in reversed(range(BINS))])
    return np.column_stack([kept, read[kept], confidence[kept]])


def measure_confidence(run: Run) -> None:
    """Both tables for every shift and for every epoch, so that no slider waits for a pass over the images."""
    for view, dx in [(run, dx) for dx in OFFSETS] + [(run.at(epoch), 0) for epoch in run.epochs]:
        confidence_totals(view, dx, False)
        surest_mistakes(view, dx, False)

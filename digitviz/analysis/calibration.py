"""Is a network right as often as it says? Reliability, confident mistakes, and the choice not to answer."""

import math
from dataclasses import dataclass

import numpy as np

from digitviz.analysis.confidence import BINS, LEVELS, SUREST, bin_of, confidence_totals, surest_mistakes
from digitviz.analysis.gallery import Gallery
from digitviz.analysis.shifts import REACH, shifted_test
from digitviz.analysis.statistics import Score
from digitviz.analysis.subject import Subject, subject
from digitviz.analysis.temperature import temperature
from digitviz.analysis.wording import shift_words
from digitviz.cache import Record, recorded
from digitviz.run import Run

SURE, FAIRLY_SURE = 0.99, 0.9
GUESSES = {"holds": "99% or more", "slips": "90% to 99%", "fails": "Under 90%"}


@dataclass(frozen=True)
class Bin:
    number: int
    score: Score
    confidence: float  # the mean of its answers'; 0 if it has none

    @property
    def name(self) -> str:
        return f"{self.number / BINS:.0%} to {(self.number + 1) / BINS:.0%}"


class Calibration(Record):
    subject: Subject
    dx: int
    temperature: float | None  # by which the scores were divided, if they were
    bins: list[Bin]
    answered: dict[float, Score]  # for each threshold, the answers that are at least that sure

    @property
    def score(self) -> Score:
        return self.answered[0]

    @property
    def sure(self) -> Score:
        return self.answered[SURE]

    @property
    def filled(self) -> list[Bin]:
        return [each for each in self.bins if each.score.total]

    @property
    def confidence(self) -> float:
        return sum(each.score.total * each.confidence for each in self.bins) / self.score.total

    @property
    def error(self) -> float:
        """The expected calibration error: the gap between confidence and accuracy in a bin, averaged over images."""
        return sum(each.score.total * abs(each.score.share - each.confidence) for each in self.bins) / self.score.total

    @property
    def chance_error(self) -> float:
        """Roughly the error that a calibrated network would show on so few images: a normal's mean size is σ√(2/π)."""
        variances = (each.score.total * each.confidence * (1 - each.confidence) for each in self.bins)
        return sum(math.sqrt(2 / math.pi * variance) for variance in variances) / self.score.total

    @property
    def conditions(self) -> str:
        """Such as "moved 1 pixel left, at temperature 1.20". Blank for the network and the images as they are."""
        parts = self.dx and shift_words(self.dx), self.temperature and f"at temperature {self.temperature:.2f}"
        return ", ".join(part for part in parts if part)

    @property
    def verdict(self) -> str:
        """Whether the answers given at 99% or more are right that often."""
        low, high = self.sure.interval
        if low >= SURE:
            return "Here 99% can be trusted."
        if high < SURE:
            return "Here 99% cannot be trusted."
        if self.sure.share >= SURE:
            return "That fits 99%, but the images are too few to prove it."
        return "That is under 99%, but chance could explain it."

    @property
    def outcome(self) -> str | None:
        """Which of the GUESSES is true."""
        if not self.sure.total:
            return None
        return "holds" if self.sure.share >= SURE else "slips" if self.sure.share >= FAIRLY_SURE else "fails"


@recorded
def calibration(run: Run, dx: int = 0, tempered: bool = False) -> Calibration:
    """On the test images, `dx` pixels to the right. `tempered` uses the fitted temperature, if there is one."""
    totals = confidence_totals(run, dx, tempered)
    answered = {level: Score(int(right), int(count)) for level, (count, right, _) in zip(LEVELS, totals, strict=True)}
    in_bins = -np.diff(totals[:BINS], axis=0, append=0)  # what reaches a bin, less what reaches the next
    bins = [
        Bin(number, Score(int(right), int(count)), min(confidence / max(count, 1), 1))
        for number, (count, right, confidence) in enumerate(in_bins.tolist())
    ]
    return Calibration(subject(run), dx, temperature(run).value if tempered else None, bins, answered)


def usual_shift(run: Run) -> int:
    """An eighth of the image's width, to the left."""
    return -int(np.clip(run.model.shape[1] // 8, 1, REACH))


class ConfidentMistakes(Record):
    calibration: Calibration
    bin: Bin | None  # if they are from one bin only
    gallery: Gallery
    confidences: list[float]


@recorded
def confident_mistakes(run: Run, dx: int = 0, tempered: bool = False, number: int | None = None) -> ConfidentMistakes:
    """The most confident of all, or of the bin with this number."""
    found, table = calibration(run, dx, tempered), surest_mistakes(run, dx, tempered)
    chosen = None if number is None else found.bins[number]
    if chosen:
        table = table[bin_of(table[:, 2]) == number]
    images, read, confidences = table[:SUREST].T
    indices, total = images.astype(int), (chosen or found).score.wrong
    shown = Gallery(
        found.subject, indices.tolist(), shifted_test(run, dx, indices), read.astype(int).tolist(), 0, total
    )
    return ConfidentMistakes(found, chosen, shown, confidences.tolist())


class Abstention(Record):
    """The network says "I don't know" when its confidence is below the threshold."""

    calibration: Calibration
    threshold: float
    answered: Score
    declined: Score  # how it would have done on the others


@recorded
def abstention(found: Calibration, threshold: float) -> Abstention:
    answered = found.answered[threshold]
    declined = Score(found.score.correct - answered.correct, found.score.total - answered.total)
    return Abstention(found, threshold, answered, declined)

"""Scores and differences, each with an uncertainty that holds for small counts too."""

import math
from dataclasses import dataclass

import numpy as np
import torch

from digitviz.analysis.wording import counted, percent

Z = 1.959964  # standard errors that hold 95% of a normal distribution
FEW = 10  # with fewer right or fewer wrong answers than this, a standard error misleads


@dataclass(frozen=True)
class Score:
    correct: int
    total: int

    @classmethod
    def of(cls, right: np.ndarray) -> "Score":
        return cls(int(right.sum()), len(right))

    @property
    def wrong(self) -> int:
        return self.total - self.correct

    @property
    def share(self) -> float:
        return self.correct / max(self.total, 1)

    @property
    def error(self) -> float:
        """The standard error of the share: how far it would stray on another sample of as many images."""
        return math.sqrt(self.share * (1 - self.share) / max(self.total, 1))

    @property
    def interval(self) -> tuple[float, float]:
        """Wilson's 95% interval for the share."""
        middle = (self.correct + Z**2 / 2) / (self.total + Z**2)
        reach = Z * math.sqrt(self.share * self.wrong + Z**2 / 4) / (self.total + Z**2)
        return middle - reach if self.correct else 0, middle + reach if self.wrong else 1

    @property
    def interval_text(self) -> str:
        return " to ".join(percent(end, 0 if self.total < 100 else 1) for end in self.interval)

    @property
    def uncertainty(self) -> str:
        if min(self.correct, self.wrong) < FEW:
            return f"95% interval {self.interval_text}"
        return f"standard error {100 * self.error:.{1 if self.error >= 0.0005 else 2}f} points"

    def __str__(self) -> str:
        return f"{self.correct:,} of {self.total:,} ({percent(self.share)}, {self.uncertainty})"


@dataclass(frozen=True)
class Difference:
    """The mean of first − second over matched pairs."""

    mean: float
    error: float  # its standard error; pairs that agree add nothing to it
    differing: int  # pairs that do not agree
    clear: bool  # whether chance alone would give so large a mean less than one time in twenty

    @classmethod
    def of_answers(cls, first: np.ndarray, second: np.ndarray) -> "Difference":
        """Two networks, each right or wrong on the same images. McNemar's exact test decides.

        If they were equally good, every image on which they differ would be a toss of a coin.
        """
        gaps = first.astype(float) - second
        wins, losses = int((gaps > 0).sum()), int((gaps < 0).sum())
        tosses = torch.distributions.Binomial(wins + losses, torch.tensor(0.5, dtype=torch.float64))
        as_uneven = 2 * tosses.log_prob(torch.arange(min(wins, losses) + 1).double()).exp().sum().item()
        return cls(float(gaps.mean()), _standard_error(gaps), wins + losses, as_uneven < 0.05)

    @classmethod
    def of_scores(cls, first: np.ndarray, second: np.ndarray) -> "Difference":
        """Two scores for each of several seeds. Student's t decides."""
        gaps = first.astype(float) - second
        mean, error = float(gaps.mean()), _standard_error(gaps)
        # A few whole numbers can all be equal by luck, which says nothing of their spread.
        return cls(mean, error, int((gaps != 0).sum()), error > 0 and abs(mean) > t_for(len(gaps)) * error)

    def verdict(self, first: str, second: str) -> str:
        """In words, for a difference between shares of images read correctly."""
        if not self.differing:
            return "They are right on exactly the same images."
        gap = f"The gap is {100 * abs(self.mean):.2f} points, with a paired standard error of {100 * self.error:.2f}"
        if self.clear:
            return f"{gap}: {first if self.mean > 0 else second} is better on these images."
        if abs(self.mean) > 2 * self.error:
            return f"{gap}, but they differ on only {counted(self.differing, 'image')}: too few to tell them apart."
        return f"{gap}: no evidence of a difference."


def t_for(count: int) -> float:
    """Standard errors that make a 95% interval for the mean of so many values: 12.7 for two, and 1.98 for a hundred."""
    from scipy.special import stdtrit  # SciPy is slow to import, and rarely needed

    return float(stdtrit(count - 1, 0.975))


def _standard_error(values: np.ndarray) -> float:
    return float(values.std(ddof=1) / math.sqrt(len(values))) if len(values) > 1 else math.inf


def sum_by_class(values: np.ndarray, labels: np.ndarray, classes: int) -> np.ndarray:
    """(n, ...) values to (classes, ...) sums."""
    return np.stack([values[labels == label].sum(0) for label in range(classes)])


def mean_by_class(values: np.ndarray, labels: np.ndarray, classes: int) -> np.ndarray:
    """(n, units) values to (classes, units) means. A class with no image gets zeros."""
    return sum_by_class(values, labels, classes) / np.bincount(labels, minlength=classes).clip(1)[:, None]


def robust_limit(values: np.ndarray) -> float:
    """The size that one value in two hundred is beyond, so that a single outlier cannot set a scale."""
    sizes = np.abs(values).ravel()
    return float(np.quantile(sizes, 0.995, method="higher") or sizes.max())

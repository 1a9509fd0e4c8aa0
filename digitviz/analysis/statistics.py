"""Scores and differences, each with its standard error."""

import math
from dataclasses import dataclass

import numpy as np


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

    def __str__(self) -> str:
        return f"{self.correct:,} of {self.total:,} ({self.share:.1%}, standard error {100 * self.error:.1f} points)"


@dataclass(frozen=True)
class Difference:
    mean: float
    error: float

    @classmethod
    def paired(cls, first: np.ndarray, second: np.ndarray) -> "Difference":
        """The mean of first − second over matched pairs. Pairs that agree add nothing to the error."""
        gaps = first.astype(float) - second
        return cls(float(gaps.mean()), float(gaps.std(ddof=1) / math.sqrt(len(gaps))) if len(gaps) > 1 else math.inf)

    @property
    def clear(self) -> bool:
        """Whether the difference is more than two standard errors from zero."""
        return abs(self.mean) > 2 * self.error

    def verdict(self, first: str, second: str) -> str:
        """In words, for a difference between shares of images read correctly."""
        gap = f"The gap is {100 * abs(self.mean):.2f} points, with a paired standard error of {100 * self.error:.2f}"
        if not self.clear:
            return f"{gap}: no evidence of a difference."
        return f"{gap}: {first if self.mean > 0 else second} is better on these images."


def sum_by_class(values: np.ndarray, labels: np.ndarray, classes: int) -> np.ndarray:
    """(n, ...) values to (classes, ...) sums."""
    return np.stack([values[labels == label].sum(0) for label in range(classes)])


def mean_by_class(values: np.ndarray, labels: np.ndarray, classes: int) -> np.ndarray:
    """(n, units) values to (classes, units) means. A class with no image gets zeros."""
    return sum_by_class(values, labels, classes) / np.bincount(labels, minlength=classes).clip(1)[:, None]

"""A model's states over time, within bounded memory."""

from math import sqrt

from digitviz.networks import Weights

FEWEST = 3  # the first, the last and one between, however large the model


class States(dict[int, Weights]):
    """By number. It always has the first and the latest, and more early ones than late, since most changes early."""

    def __init__(self, first: Weights, most: int, megabytes: int) -> None:
        super().__init__({0: first})
        size = sum(values.nbytes for values in first.values())
        self.room = max(min(most, (megabytes << 20) // max(size, 1)), FEWEST)
        self.latest = 0
        self._before_latest = 0
        self._spacing = 0.0  # between the square roots of the numbers that are worth keeping

    def add(self, number: int, state: Weights) -> None:
        if sqrt(self.latest) - sqrt(self._before_latest) < self._spacing:
            del self[self.latest]
        else:
            self._before_latest = self.latest
        self[number], self.latest = state, number
        if len(self) > self.room:
            self._drop_the_most_crowded()

    def _drop_the_most_crowded(self) -> None:
        numbers = list(self)
        gaps = {numbers[i]: sqrt(numbers[i + 1]) - sqrt(numbers[i - 1]) for i in range(1, len(numbers) - 1)}
        crowded = min(gaps, key=gaps.__getitem__)
        del self[crowded]
        self._spacing, self._before_latest = gaps[crowded] / 2, list(self)[-2]

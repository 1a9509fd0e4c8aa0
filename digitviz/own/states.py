"""Copies of a model's states over time, within bounded memory."""

from math import sqrt

import torch

from digitviz.networks import Weights

FEWEST = 3  # the first, the last and one between, however large the model


class States(dict[int, Weights]):
    """By number. It always has the first and the latest, and more early ones than late, since most changes early."""

    def __init__(self, first: Weights, most: int, megabytes: int) -> None:
        super().__init__({0: _copy(first)})
        size = sum(values.nbytes for values in first.values())
        self.room = max(min(most, (megabytes << 20) // max(size, 1)), FEWEST)
        self.latest = 0
        self._before_latest = 0
        self._spacing = 0.0  # between the square roots of the numbers that are worth keeping

    def add(self, number: int, state: Weights) -> None:
        if sqrt(self.latest) - sqrt(self._before_latest) < self._spacing:
            self[number] = self.pop(self.latest)  # its memory is used again, which is quicker than new memory
            for name, values in self[number].items():
                values.copy_(state[name].detach())
        else:
            self[number], self._before_latest = _copy(state), self.latest
        self.latest = number
        if len(self) > self.room:
            self._drop_the_most_crowded()

    def _drop_the_most_crowded(self) -> None:
        numbers = list(self)[:-1]
        gaps = {numbers[i]: sqrt(numbers[i + 1]) - sqrt(numbers[i - 1]) for i in range(1, len(numbers) - 1)}
        del self[min(gaps, key=gaps.__getitem__)]
        self._spacing = sqrt(self.latest) / self.room


@torch.inference_mode(False)  # a tensor that is made in that mode cannot be overwritten outside it
def _copy(state: Weights) -> Weights:
    return {name: values.detach().to("cpu", copy=True) for name, values in state.items()}

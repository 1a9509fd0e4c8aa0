"""A recipe's optimiser and schedule.

It calls the functions behind torch.optim's classes, which take a second to set up and add a third to each step.
"""

from collections.abc import Iterable

import torch
from torch import Tensor
from torch.optim.adamw import adamw
from torch.optim.sgd import sgd

from digitviz.recipe import Recipe

WARM_UP = 0.2  # the share of a one-cycle run in which the rate rises
MOMENTUM = 0.9
# Decay that is added to the gradient, as plain Adam has it, breeds denormal numbers, which are slow.
_ADAMW: dict = {"beta1": 0.9, "beta2": 0.999, "eps": 1e-8, "amsgrad": False, "fused": True}


def rate_at(recipe: Recipe, done: float) -> float:
    """The learning rate when this share of the steps is done. One cycle goes straight up, then straight down."""
    if recipe.schedule == "constant":
        return recipe.rate
    return recipe.rate * min(0.04 + 0.96 * done / WARM_UP, (1 - done) / (1 - WARM_UP))


class Optimiser:
    def __init__(self, parameters: Iterable[Tensor], recipe: Recipe, steps: int) -> None:
        self.parameters, self.recipe, self.steps, self.taken = list(parameters), recipe, steps, 0
        self.weights = [values.detach() for values in self.parameters]  # the same memory, out of autograd's sight
        self.means, self.squares = ([torch.zeros_like(values) for values in self.weights] for _ in range(2))
        self.counts = [torch.zeros(()) for _ in self.weights]

    def zero_grad(self) -> None:
        for values in self.parameters:
            values.grad = None

    def step(self) -> None:
        gradients: list = [torch.zeros_like(each) if each.grad is None else each.grad for each in self.parameters]
        rate = rate_at(self.recipe, self.taken / self.steps)
        shared: dict = {"lr": rate, "weight_decay": self.recipe.weight_decay, "maximize": False, "foreach": False}
        if self.recipe.optimiser == "adam":
            adamw(self.weights, gradients, self.means, self.squares, [], self.counts, **_ADAMW, **shared)
        else:
            momentum = MOMENTUM if self.recipe.optimiser == "momentum" else 0
            sgd(self.weights, gradients, list(self.means), momentum=momentum, dampening=0, nesterov=False, **shared)
        self.taken += 1

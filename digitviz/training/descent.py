"""Gradient descent: the one training loop. Every variant is a setting of the recipe."""

import math
from collections.abc import Callable, Iterator, Sequence

import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy
from torch.optim.adam import adam
from torch.optim.sgd import sgd

from digitviz.errors import UserError
from digitviz.recipe import Recipe
from digitviz.run import Examples

WARM_UP = 0.2  # the share of a one-cycle run in which the rate rises
MOMENTUM = 0.9


class Diverged(UserError):
    def __init__(self, recipe: Recipe) -> None:
        decay = " and less weight decay" if recipe.weight_decay else ""
        super().__init__(
            f"Training diverged: each step overshot further, until the loss ran out of bounds. "
            f"Try a rate of {recipe.rate / 10:g} instead of {recipe.rate:g}{decay}."
        )


def descend(model: nn.Module, recipe: Recipe, train: Examples, seeds: Sequence[int]) -> Iterator[float]:
    """Train the model in place, and yield each batch's loss after its step.

    With several seeds the model is a stack of networks, one for each, and every batch holds a part for each.
    """
    pixels, labels = torch.from_numpy(train.pixels), torch.from_numpy(train.labels)
    generators = [torch.Generator().manual_seed(seed) for seed in seeds]
    update = _optimiser(recipe, list(model.parameters()))
    precision = next(model.parameters()).dtype
    step, steps = 0, recipe.epochs * steps_per_epoch(recipe, len(train))
    for _ in range(recipe.epochs):
        orders = torch.stack([_loader_order(len(train), generator) for generator in generators])  # (seeds, n)
        for batch in orders.split(recipe.batch_size, dim=1):
            batch = batch.flatten()
            images = pixels.index_select(0, batch).to(precision).div_(train.peak)  # (seeds × batch, height, width)
            loss = cross_entropy(model(images), labels.index_select(0, batch))
            loss.backward(loss.new_tensor(len(seeds)))  # each network's gradient is that of its own mean loss
            update(rate_at(recipe, step / steps))
            step += 1
            if not (value := loss.item()) < 1e6:  # NaN fails this too
                raise Diverged(recipe)
            yield value


def steps_per_epoch(recipe: Recipe, images: int) -> int:
    return math.ceil(images / recipe.batch_size)


def rate_at(recipe: Recipe, done: float) -> float:
    """The learning rate when this share of the steps is done. One cycle goes straight up, then straight down."""
    if recipe.schedule == "constant":
        return recipe.rate
    return recipe.rate * min(0.04 + 0.96 * done / WARM_UP, (1 - done) / (1 - WARM_UP))


def _loader_order(count: int, generator: torch.Generator) -> Tensor:
    """One epoch's order, as `DataLoader(shuffle=True, generator=generator)` draws it, wasted draws and all."""
    torch.empty((), dtype=torch.int64).random_(generator=generator)
    order = torch.randperm(count, generator=generator)
    torch.randperm(count, generator=generator)
    return order


def _optimiser(recipe: Recipe, parameters: Sequence[Tensor]) -> Callable[[float], None]:
    """A function that takes one step at a given rate.

    These are the functions behind torch.optim's classes, which take a second to set up and add a third to each step.
    """
    weights = [values.detach() for values in parameters]  # the same memory, out of autograd's sight
    means, squares = ([torch.zeros_like(values) for values in weights] for _ in range(2))
    counts = [torch.zeros(()) for _ in weights]

    def update(rate: float) -> None:
        gradients: list = [values.grad for values in parameters]
        shared: dict = {"lr": rate, "weight_decay": recipe.weight_decay, "maximize": False, "foreach": False}
        if recipe.optimiser == "adam":  # AdamW: decay added to the gradient breeds denormal numbers, which are slow
            usual: dict = {"beta1": 0.9, "beta2": 0.999, "eps": 1e-8, "amsgrad": False}
            adam(
                weights,
                gradients,
                means,
                squares,
                [],
                counts,
                fused=True,
                decoupled_weight_decay=True,
                **usual,
                **shared,
            )
        else:
            momentum = MOMENTUM if recipe.optimiser == "momentum" else 0
            sgd(weights, gradients, list(means), momentum=momentum, dampening=0, nesterov=False, **shared)
        for values in parameters:
            values.grad = None

    return update

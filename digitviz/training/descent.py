"""Gradient descent: the one training loop. Every variant is a setting of the recipe."""

from collections.abc import Iterator, Sequence

from torch import nn
from torch.nn.functional import cross_entropy

from digitviz.errors import UserError
from digitviz.examples import Examples
from digitviz.networks.randomness import RandomNumbers
from digitviz.recipe import Recipe
from digitviz.training.batches import Batches, steps_per_epoch
from digitviz.training.optimiser import Optimiser


def descend(model: nn.Module, recipe: Recipe, train: Examples, seeds: Sequence[int]) -> Iterator[float]:
    """Train the model in place, and yield each batch's loss after its step. A Stack has a seed for each network."""
    batches = Batches(train, recipe, seeds, next(model.parameters()).dtype)
    optimiser = Optimiser(model.parameters(), recipe, recipe.epochs * steps_per_epoch(recipe, len(train)))
    dropout_noise = RandomNumbers(seeds[0])
    for _ in range(recipe.epochs):
        model.train()
        for images, labels in batches:
            optimiser.zero_grad()
            with dropout_noise:
                scores = model(images)
            loss = cross_entropy(scores, labels)
            loss.backward()
            optimiser.step()
            if not loss.item() < 1e6:  # NaN fails this too
                raise Diverged(recipe)
            yield loss.item()


class Diverged(UserError):
    def __init__(self, recipe: Recipe) -> None:
        decay = " and less weight decay" if recipe.weight_decay else ""
        super().__init__(
            f"Training diverged: each step overshot further, until the loss ran out of bounds. "
            f"Try a rate of {recipe.rate / 10:g} instead of {recipe.rate:g}{decay}."
        )

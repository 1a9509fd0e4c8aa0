"""Fine-tuning: a little more training on new images, starting from the weights that a network has."""

import math
from collections.abc import Callable
from dataclasses import replace

from digitviz.examples import Examples
from digitviz.networks import Network
from digitviz.recipe import Recipe
from digitviz.training.batches import steps_per_epoch
from digitviz.training.descent import descend

# The same for every network and every room, so that no score has a say in it.
RECIPE = Recipe(optimiser="adam", rate=0.001, schedule="one-cycle", batch_size=32)
STEPS = 100


def recipe_for(images: int) -> Recipe:
    """The fewest whole epochs that make STEPS steps."""
    return replace(RECIPE, epochs=math.ceil(STEPS / steps_per_epoch(RECIPE, images)))


def fine_tuned(model: Network, train: Examples, tell: Callable[[float], None]) -> Network:
    """A copy of the model that has also learned from these images. `tell` takes the share done."""
    copy, recipe = model.with_weights(model.snapshot()), recipe_for(len(train))
    steps = recipe.epochs * steps_per_epoch(recipe, len(train))
    for step, _ in enumerate(descend(copy, recipe, train, [recipe.seed]), start=1):
        tell(step / steps)
    return copy.eval()

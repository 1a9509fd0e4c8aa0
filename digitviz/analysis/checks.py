"""Two cheap checks that catch most mistakes before a long run."""

import math
from collections.abc import Callable
from dataclasses import replace

from digitviz.analysis.wording import counted
from digitviz.cache import Record
from digitviz.datasets import Dataset
from digitviz.examples import training_sample
from digitviz.recipe import Recipe
from digitviz.relatives import recipe_title
from digitviz.training.descent import Diverged, descend
from digitviz.training.trainer import evaluate, untrained

BATCH = 32
STEPS = 200


class Checks(Record):
    recipe: str  # its title
    start: float  # the loss before training
    expected: float  # ln(classes): the loss of a network that gives every class the same probability
    losses: list[float]  # on one batch, step after step
    fitted: bool  # whether that batch ends up read without a mistake
    ran_away: bool = False  # whether the loss left all bounds, which stops the training

    @property
    def diverged(self) -> bool:
        """A loss can also shoot up and come back, once the steps have killed the units."""
        return self.ran_away or (not self.fitted and max(self.losses) > 10 * self.start)

    @property
    def starts_well(self) -> bool:
        return abs(self.start - self.expected) < 0.1 * self.expected

    @property
    def start_verdict(self) -> str:
        verdict = "as it should" if self.starts_well else "which is too far off: the network starts with opinions"
        return f"The loss starts at {self.start:.2f}, against ln(classes) = {self.expected:.2f}, {verdict}."

    @property
    def fit_verdict(self) -> str:
        batch = f"one batch of {BATCH}"
        if self.diverged:
            reach = "past a million" if self.ran_away else f"to {max(self.losses):,.0f}"
            return f"On {batch} it diverges: the steps overshoot, and the loss climbs {reach}. Try a far lower rate."
        result = f"In {counted(len(self.losses), 'step')} it gets {batch} to a loss of {self.losses[-1]:.3f}"
        if self.fitted:
            return f"{result} and reads all of it: it can learn."
        return f"{result} and does not read all of it, which it should: try another rate, or more units."


def check(recipe: Recipe, data: Dataset, tell: Callable[[float], None] = lambda done: None) -> Checks:
    """Is the starting loss that of a blind guess? Can the recipe's optimiser learn one batch by heart?"""
    recipe, title = replace(recipe, dropout=0, augment=0), recipe_title(recipe)  # both are there to hinder that
    sample = training_sample(data, recipe, 512)
    model, batch = untrained(recipe, data, recipe.seed), sample[:BATCH]
    start, _ = evaluate(model, sample)
    about = title, start, math.log(len(data.classes))
    losses: list[float] = []
    try:
        for loss in descend(model, replace(recipe, batch_size=BATCH, epochs=STEPS, schedule="constant"), batch, [0]):
            losses.append(loss)
            tell(len(losses) / STEPS)
            if loss < 0.01:
                break
    except Diverged:
        return Checks(*about, losses, fitted=False, ran_away=True)
    return Checks(*about, losses, fitted=evaluate(model.eval(), batch)[1] == 1)

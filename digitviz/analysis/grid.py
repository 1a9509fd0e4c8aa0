"""A search over widths and rates, scored on validation images only."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from digitviz.analysis.report import validation_correct
from digitviz.analysis.statistics import Score
from digitviz.cache import Record
from digitviz.datasets import Dataset
from digitviz.errors import UserError
from digitviz.examples import split_sizes
from digitviz.networks import settings_of
from digitviz.recipe import Recipe
from digitviz.training.descent import Diverged
from digitviz.training.trainer import train


def width_setting(recipe: Recipe) -> str:
    """The setting that says how wide the recipe's last hidden layer is."""
    for setting in ("widths", "filters"):
        if setting in settings_of(recipe.architecture):
            return setting
    raise UserError(f"A {recipe.architecture} network has no width to choose. Choose another architecture.")


def recipes(recipe: Recipe, data: Dataset) -> list[Recipe]:
    """Half, the same and twice the last hidden layer's width, by a tenth, a third and all of the rate.

    Where there are no validation images, a sixth of the training images is held out.
    """
    if "validation" not in split_sizes(data, recipe):
        recipe = replace(recipe, validation=max(len(data.labels["train"]) // 6, 1))
    setting = width_setting(recipe)
    *earlier, width = getattr(recipe, setting)
    rates = [float(f"{max(recipe.rate / less, 1e-8):.3g}") for less in (10, 3, 1)]
    changes: list[dict] = [{setting: (*earlier, units)} for units in sorted({max(width // 2, 1), width, width * 2})]
    return [replace(recipe, **change, rate=rate) for change in changes for rate in rates]


class Grid(Record):
    scores: dict[Recipe, Score | None]  # None where training diverged
    setting: str  # that was varied beside the rate
    title: str  # such as "mlp on digits"

    def widths(self, recipe: Recipe) -> tuple[int, ...]:
        return getattr(recipe, self.setting)

    @property
    def _finished(self) -> dict[Recipe, Score]:
        return {recipe: score for recipe, score in self.scores.items() if score}

    @property
    def best(self) -> Score | None:
        return max(self._finished.values(), key=lambda score: score.correct, default=None)

    @property
    def choice(self) -> Recipe | None:
        """The smallest network within one standard error of the best; at its best rate."""
        if (best := self.best) is None:
            return None
        close = {recipe: score for recipe, score in self._finished.items() if score.share >= best.share - best.error}
        return min(close, key=lambda recipe: (self.widths(recipe), -close[recipe].correct))


def search(candidates: Sequence[Recipe], data: Dataset, tell: Callable[[float], None] = lambda done: None) -> Grid:
    scores: dict[Recipe, Score | None] = {}
    for recipe in candidates:
        try:
            run = train(recipe, data, lambda progress: tell((len(scores) + progress.done) / len(candidates)))
            scores[recipe] = Score(validation_correct(run) or 0, split_sizes(data, recipe)["validation"])
        except Diverged:
            scores[recipe] = None
    return Grid(scores, width_setting(candidates[0]), f"{candidates[0].architecture} on {data.name}")

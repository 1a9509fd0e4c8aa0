"""Is a shuffle's effect more than the luck of the seed?"""

from collections.abc import Callable

import numpy as np

from digitviz.analysis.statistics import Difference, t_for
from digitviz.cache import Record
from digitviz.datasets import Dataset
from digitviz.recipe import Recipe
from digitviz.relatives import recipe_title
from digitviz.training.stack import test_scores


class ManySeeds(Record):
    recipe: str  # its title
    natural: np.ndarray  # test images right, for seeds 0, 1, 2, ...
    shuffled: np.ndarray
    difference: Difference  # shuffled − natural, in images, paired by seed
    total: int  # test images

    @property
    def interval(self) -> tuple[float, float]:
        """Student's 95% interval for the mean difference."""
        reach = t_for(len(self.natural)) * self.difference.error
        return self.difference.mean - reach, self.difference.mean + reach

    @property
    def verdict(self) -> str:
        return "more than the seeds' luck explains" if self.difference.clear else "no evidence of a difference"


def many_seeds(
    recipe: Recipe, data: Dataset, count: int, tell: Callable[[float], None] = lambda done: None
) -> ManySeeds:
    """Train a shuffled recipe from `count` seeds, and as often without its shuffle."""
    natural = test_scores(recipe.unshuffled, data, range(count), lambda done: tell(done / 2))
    shuffled = test_scores(recipe, data, range(count), lambda done: tell((1 + done) / 2))
    gap = Difference.of_scores(shuffled, natural)
    return ManySeeds(recipe_title(recipe.unshuffled), natural, shuffled, gap, len(data.labels["test"]))

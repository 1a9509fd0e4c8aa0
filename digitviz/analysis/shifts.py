"""The test images, moved sideways."""

from dataclasses import replace

import numpy as np

from digitviz import transforms
from digitviz.analysis.reading import Reading, explain
from digitviz.analysis.wording import counted
from digitviz.cache import recorded
from digitviz.run import Examples, Run, test_examples

REACH = 4
OFFSETS = range(-REACH, REACH + 1)


def natural_test(run: Run) -> Examples:
    """A digit moves on the page, before any shuffle."""
    return test_examples(run.data, run.recipe.unshuffled)


def shifted_test(run: Run, dx: int, which: slice | np.ndarray | list[int] = slice(None)) -> Examples:
    """Some test images, `dx` pixels to the right, as the network gets them."""

    def shifted(these: Examples) -> Examples:
        moved = transforms.shift(these.pixels, dx, 0)
        return replace(these, pixels=transforms.apply_shuffle(moved, run.recipe, "test"))

    if run.recipe.shuffle == "each":  # an image's own shuffle depends on its place among them all
        return shifted(natural_test(run))[which]
    return shifted(natural_test(run)[which])


@recorded
def explain_shifted(run: Run, index: int, dx: int) -> Reading:
    one = shifted_test(run, dx, [index])
    return explain(run, one.images[0], int(one.labels[0]))


def shift_words(dx: int) -> str:
    return f"moved {counted(abs(dx), 'pixel')} {'right' if dx > 0 else 'left'}"

"""A few test images, or a few units of the first layer, to set one row above another."""

import numpy as np

from digitviz.analysis.gallery import samples
from digitviz.analysis.thumbnails import Thumbnails, thumbnails
from digitviz.analysis.units import largest
from digitviz.cache import Record, recorded
from digitviz.examples import first_test_examples
from digitviz.recipe import Recipe
from digitviz.run import Run

SHOWN = 10


class ImageStrip(Record):
    network: str
    indices: list[int]
    images: np.ndarray


@recorded
def image_strip(run: Run, recipe: Recipe) -> ImageStrip:
    """Test images as the recipe arranges them."""
    indices = samples(run.data)[:SHOWN].tolist()
    return ImageStrip(run.name, indices, first_test_examples(run.data, recipe, max(indices) + 1)[indices].images)


class UnitStrip(Record):
    network: str
    thumbnails: Thumbnails
    unshuffled: bool


@recorded
def unit_strip(run: Run, unshuffled: bool = False) -> UnitStrip:
    """The first layer's units with the largest weights."""
    return UnitStrip(
        run.name, thumbnails(run, run.model.first.name, tuple(largest(run, SHOWN)), unshuffled), unshuffled
    )

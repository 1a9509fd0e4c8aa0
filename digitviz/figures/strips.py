"""Single rows of images or weights, to set one above another."""

from digitviz.analysis import units
from digitviz.figures import gallery
from digitviz.figures.toolkit.markup import Html, join, link, tag
from digitviz.figures.toolkit.pixels import picture
from digitviz.figures.portraits import Look, portrait
from digitviz.recipe import Recipe
from digitviz.run import Run, first_test_examples

SHOWN = 10


def samples(run: Run, recipe: Recipe, name: str) -> Html:
    """One row of test images, as a recipe arranges them. Each leads to the run's view of it."""
    indices = gallery.samples(run.data)[:SHOWN].tolist()
    images = first_test_examples(run.data, recipe, max(indices) + 1)[indices].images
    tiles = [
        link("tile", "", {"net": run.name, "image": index}, picture(image, f"Test image {index}"))
        for index, image in zip(indices, images, strict=True)
    ]
    return join(tag("h4", name), gallery.tiles(tiles, name, "row"))


def first_layer(run: Run, name: str, unshuffled: bool = False) -> Html:
    """One row of a network's largest weight images. Each leads to its unit."""
    layer, look = run.model.first.name, Look(unshuffled=unshuffled)
    query = {"net": run.name, **({"unshuffle": 1} if unshuffled else {})}
    tiles = [
        link("tile", "Units", query | {"unit": unit}, portrait(run, layer, unit, look), title=f"Unit {unit}")
        for unit in units.largest(run, SHOWN)
    ]
    return join(tag("h4", name), gallery.tiles(tiles, name, "row"))

"""Single rows of images or weights, to set one above another."""

from digitviz.analysis.strips import ImageStrip, UnitStrip
from digitviz.cache import drawn
from digitviz.figures.gallery import tiles
from digitviz.figures.thumbnails import legend, pictures
from digitviz.figures.toolkit.markup import Html, join, link, tag
from digitviz.figures.toolkit.pixels import picture


@drawn
def images(strip: ImageStrip, name: str) -> Html:
    """Each leads to the network's view of it."""
    links = [
        link("tile", "", {"net": strip.network, "image": index}, picture(image, f"Test image {index}"))
        for index, image in zip(strip.indices, strip.images, strict=True)
    ]
    return join(tag("h4", name), tiles(links, name, "row"))


@drawn
def units(strip: UnitStrip, name: str) -> Html:
    """Each leads to its unit."""
    query = {"net": strip.network, "unshuffle": 1} if strip.unshuffled else {"net": strip.network}
    links = [
        link("tile", "Units", {**query, "unit": unit}, thumbnail, title=f"Unit {unit}")
        for unit, thumbnail in zip(strip.thumbnails.units, pictures(strip.thumbnails), strict=True)
    ]
    return join(tag("div.keyed", tag("h4", name), legend(strip.thumbnails)), tiles(links, name, "row"))

"""Inside one answer."""

import numpy as np
from numpy.typing import ArrayLike

from digitviz.analysis import arithmetic
from digitviz.analysis.attribution import METHODS, why
from digitviz.analysis.contributions import Cell, Place
from digitviz.analysis.diagram import diagram
from digitviz.errors import UserError
from digitviz.figures import arithmetic as arithmetic_figures
from digitviz.figures import diagram as diagram_figures
from digitviz.figures import reading as reading_figures
from digitviz.figures.toolkit.figure import Figure
from digitviz.figures.toolkit.markup import join
from digitviz.playground import four_pixels as by_hand
from digitviz.playground.figures import four_pixels as four_pixel_figures
from digitviz.plot.arguments import Image, choose, current, index, layer_named, reading_of, through_time
from digitviz.run import Run


def network(run: Run, image: Image = None) -> Figure:
    """The diagram: one image's way through the network, along the edges that matter most.

    `image` is a test image's number, or (height, width) pixels from 0 to 1.
    """

    def draw(then: Run) -> Figure:
        found, what = reading_of(then, image)
        return diagram_figures.view(diagram(then, found), what)

    return through_time(current(run), draw)


def node(run: Run, number: int, layer: str | None = None, image: Image = None, *, cell: Cell | None = None) -> Figure:
    """One unit's arithmetic for one image, and for the layer "output" the softmax too. Its data is every product.

    `cell` is a (row, column) of a filter's map of sums: by default the largest.
    """
    run = current(run)
    name = layer_named(run, layer)
    place = Place(name, index("number", number, run.model.layers[name].units))
    if cell is not None:
        stages = arithmetic.arithmetic(run, reading_of(run, image)[0], place).stages
        if not stages or stages[0].cell is None or np.shape(cell) != (2,):
            raise UserError(f"cell is a (row, column) in a layer that has maps, not {cell!r} in {name}.")
        (row, column), (rows, columns) = cell, stages[0].values.shape
        place = place._replace(cell=(index("A cell's row", row, rows), index("A cell's column", column, columns)))

    def draw(then: Run) -> Figure:
        found, _ = reading_of(then, image)
        worked = arithmetic_figures.node(arithmetic.arithmetic(then, found, place))
        softmax = name == "output" and arithmetic_figures.softmax(arithmetic.softmax(found), place.unit)
        return Figure(join(worked, softmax), worked.rows)

    return through_time(run, draw)


def attribution(run: Run, image: Image = None, method: str = "integrated", *, untrained: bool = False) -> Figure:
    """Why the answer and not its rival: each pixel's part in the gap, by "integrated", "gradient" or "occlusion".

    `untrained` sets the same map from an untrained network beside it.
    """
    choose("method", method, METHODS)
    return through_time(
        current(run), lambda then: reading_figures.why(why(then, reading_of(then, image)[0], method, untrained))
    )


def four_pixels(
    x: ArrayLike = by_hand.PIXELS, w: ArrayLike = by_hand.WEIGHTS, order: ArrayLike = by_hand.ORDER
) -> Figure:
    """The shuffle `x[order]` of four pixels, for a unit with weights `w` and for a convolution. It needs no run."""
    pixels, weights, places = (",".join(map(str, np.ravel(each))) for each in (x, w, order))  # checked as if typed
    checked = by_hand.parse_values(pixels), by_hand.parse_values(weights), by_hand.parse_order(places)
    return four_pixel_figures.example(by_hand.four_pixels(*checked))

"""The dashboard's figures, for a notebook or a file. Each takes a run, or a view of one such as `run.at(0)`."""

from collections.abc import Callable, Collection, Iterable
from dataclasses import replace
from numbers import Integral
from typing import Any

import numpy as np
import torch
from numpy.typing import ArrayLike

from digitviz.analysis import arithmetic, gallery, mistakes, reading, scatter
from digitviz.analysis import units as layer_analysis
from digitviz.analysis.attribution import METHODS, why
from digitviz.analysis.contributions import Cell, Place
from digitviz.analysis.curves import learning_curves
from digitviz.analysis.diagram import diagram
from digitviz.analysis.embedding import COMPONENTS, layers_of, usual_layer
from digitviz.analysis.layer_neighbours import layer_neighbours
from digitviz.analysis.subject import subject
from digitviz.analysis.thumbnails import thumbnails
from digitviz.analysis.tsne import tsne as find_tsne
from digitviz.analysis.unit import unit_detail
from digitviz.errors import UserError
from digitviz.figures import arithmetic as arithmetic_figures
from digitviz.figures import curves as curve_figures
from digitviz.figures import diagram as diagram_figures
from digitviz.figures import embedding as embedding_figures
from digitviz.figures import gallery as gallery_figures
from digitviz.figures import mistakes as mistake_figures
from digitviz.figures import reading as reading_figures
from digitviz.figures import unit as unit_figures
from digitviz.figures import units as layer_figures
from digitviz.figures.export.notebook import Timeline
from digitviz.figures.toolkit.figure import Figure
from digitviz.figures.toolkit.markup import join
from digitviz.networks.cost import cost_of
from digitviz.playground import four_pixels as by_hand
from digitviz.playground import shift
from digitviz.playground.figures import four_pixels as four_pixel_figures
from digitviz.playground.figures import shift as shift_figures
from digitviz.run import Run

__all__ = [
    "attribution",
    "comparison",
    "confusion",
    "curves",
    "embedding",
    "four_pixels",
    "images",
    "neighbours",
    "network",
    "node",
    "selectivity",
    "shift_map",
    "tsne",
    "unit",
    "units",
]

type Image = int | np.ndarray | torch.Tensor | None

MOST_FRAMES = 12
FRAME_WORK = 1e11  # multiply-adds for all of a timeline's frames, if each took a pass over all the images
MOST_IMAGES = 256


def units(
    run: Run,
    layer: str | None = None,
    *,
    sort: str = "index",
    part: int = 0,
    large: bool = False,
    own_scale: bool = False,
    unshuffle: bool = False,
) -> Figure:
    """A picture of each unit of a layer, by default the first. A wide layer comes in parts of 256.

    `sort` is "index", "share" (most active first), "class" or "importance". `large` shows only the first 32.
    Its data is each unit's weights.
    """
    run = _current(run)
    name = _layer(run, layer)
    _choose("sort", sort, ["index"] if name == "output" else layer_analysis.orders(run, name))
    part = _index("part", part, len(layer_analysis.parts(run, name)))
    order = layer_analysis.order(run, name, sort, part, large)
    _check_unshuffle(run, unshuffle)

    def draw(then: Run) -> Figure:
        shown = thumbnails(then, name, order, unshuffle)
        if name == "output":
            return layer_figures.templates(shown, own_scale)
        return layer_figures.grid(layer_analysis.activity(then, name), shown, _off(then, name), own_scale)

    found = None if name == "output" else layer_analysis.activity(run, name)
    return replace(_through_time(run, draw), rows=layer_figures.numbers(thumbnails(run, name, order, unshuffle), found))


def unit(run: Run, number: int, layer: str | None = None, *, unshuffle: bool = False) -> Figure:
    """One unit: its weights or optimised input, its response to each class, what excites it, and its ablation."""
    run = _current(run)
    name = _layer(run, layer)
    number = _index("number", number, run.model.layers[name].units)
    _check_unshuffle(run, unshuffle)
    return _through_time(run, lambda then: unit_figures.detail(unit_detail(then, name, number, (), unshuffle)))


def selectivity(run: Run, layer: str | None = None, *, part: int = 0) -> Figure:
    """Each unit's mean response to each class."""
    run = _current(run)
    name = _layer(run, layer)
    part = _index("part", part, len(layer_analysis.parts(run, name)))
    return _through_time(run, lambda then: layer_figures.heatmap(layer_analysis.selectivity(then, name), part))


def embedding(
    run: Run,
    layer: str | None = None,
    *,
    x: int = 1,
    y: int = 2,
    classes: Iterable[int] = (),
    mistakes: bool = False,
) -> Figure:
    """The test images on principal components `x` and `y` of a layer: by default the last hidden one, or "pixels".

    `classes` picks some out, and `mistakes` rings the misread.
    """
    run = _current(run)
    name = _choose("layer", usual_layer(run) if layer is None else layer, layers_of(run))
    plane = scatter.Plane(name, *(_choose("A component", axis, range(1, COMPONENTS + 1)) - 1 for axis in (x, y)))
    marks = embedding_figures.Marks(_indices("A class", classes, len(run.data.classes)), mistakes)
    figure = _through_time(run, lambda then: embedding_figures.scatter(scatter.scatter(then, plane), marks))
    if name == "pixels" and not mistakes:  # training changes nothing in it
        figure = replace(figure, timeline=None)
    return replace(figure, rows=embedding_figures.points(scatter.scatter(run, plane)))


def tsne(run: Run, layer: str | None = None, *, classes: Iterable[int] = (), mistakes: bool = False) -> Figure:
    """The same by t-SNE, for at most 2,000 of the test images. Unless it came with the run, it takes some seconds."""
    run = _current(run)
    name = _choose("layer", usual_layer(run) if layer is None else layer, layers_of(run))
    marks = embedding_figures.Marks(_indices("A class", classes, len(run.data.classes)), mistakes)
    found = scatter.scatter(run, scatter.Plane(name), find_tsne(run, name))
    shown = join(embedding_figures.scatter(found, marks), embedding_figures.summary(found))
    return Figure(shown, embedding_figures.points(found))


def neighbours(run: Run, image: int, layer: str | None = None) -> Figure:
    """A test image's ten nearest others in all of a layer's dimensions, and where they lie on its first components."""
    run = _current(run)
    found = scatter.scatter(
        run, scatter.Plane(_choose("layer", usual_layer(run) if layer is None else layer, layers_of(run)))
    )
    near = layer_neighbours(run, found, _index("image", image, len(run.test)))
    images = embedding_figures.neighbours(near)
    return Figure(join(images, embedding_figures.scatter(found, embedding_figures.Marks(), near=near)), images.rows)


def confusion(run: Run, *, shares: bool = False, diagonal: bool = True) -> Figure:
    """The confusion matrix of the test images: counts, or `shares` of each row."""

    def draw(then: Run) -> Figure:
        found = mistakes.confusion(then)
        matrix = mistake_figures.matrix(found, "Confusion matrix", mistake_figures.Style(shares, diagonal))
        return Figure(join(matrix, mistake_figures.summary(found)), matrix.rows)

    return _through_time(_current(run), draw)


def comparison(first: Run, second: Run, *, shares: bool = False, diagonal: bool = True) -> Figure:
    """Two networks' confusion matrices on one scale, and whether the gap between them is more than chance."""
    first, second = _current(first), _current(second)
    if first.data.classes != second.data.classes or not np.array_equal(first.test.labels, second.test.labels):
        raise UserError(
            f"A comparison needs the same test images in the same order, but the labels of {first.data.name} and "
            f"{second.data.name} differ."
        )
    if (name := subject(first).title) == subject(second).title and first.circumstances == second.circumstances:
        first, second = first.renamed(f"{name} (first)"), second.renamed(f"{name} (second)")
    found, style = mistakes.compare(first, second), mistake_figures.Style(shares, diagonal)
    shown = join(mistake_figures.versus(found, style), mistake_figures.verdict(found))
    return Figure(shown, mistake_figures.numbers(found, style))


def curves(run: Run) -> Figure:
    """Accuracy and loss through the training."""
    run = _current(run)
    if not run.history:
        raise UserError(f"{run.name} has no curves, since its training was not recorded. See digitviz.watch.")
    return curve_figures.learning(learning_curves(run))


def shift_map(run: Run) -> Figure:
    """The share of the test images that is read correctly after every shift of up to four pixels."""
    return shift_figures.offsets(shift.shift_map(_current(run), 0, 0, 0))


def four_pixels(
    x: ArrayLike = by_hand.PIXELS, w: ArrayLike = by_hand.WEIGHTS, order: ArrayLike = by_hand.ORDER
) -> Figure:
    """The shuffle `x[order]` of four pixels, for a unit with weights `w` and for a convolution. It needs no run."""
    pixels, weights, places = (",".join(map(str, np.ravel(each))) for each in (x, w, order))  # checked as if typed
    checked = by_hand.parse_values(pixels), by_hand.parse_values(weights), by_hand.parse_order(places)
    return four_pixel_figures.example(by_hand.four_pixels(*checked))


def network(run: Run, image: Image = None) -> Figure:
    """The diagram: one image's way through the network, along the edges that matter most.

    `image` is a test image's number, or (height, width) pixels from 0 to 1.
    """

    def draw(then: Run) -> Figure:
        found, what = _reading(then, image)
        return diagram_figures.view(diagram(then, found), what)

    return _through_time(_current(run), draw)


def node(run: Run, number: int, layer: str | None = None, image: Image = None, *, cell: Cell | None = None) -> Figure:
    """One unit's arithmetic for one image, and for the layer "output" the softmax too. Its data is every product.

    `cell` is a (row, column) of a filter's map of sums: by default the largest.
    """
    run = _current(run)
    name = _layer(run, layer)
    place = Place(name, _index("number", number, run.model.layers[name].units))
    if cell is not None:
        stages = arithmetic.arithmetic(run, _reading(run, image)[0], place).stages
        if not stages or stages[0].cell is None or np.shape(cell) != (2,):
            raise UserError(f"cell is a (row, column) in a layer that has maps, not {cell!r} in {name}.")
        (row, column), (rows, columns) = cell, stages[0].values.shape
        place = place._replace(cell=(_index("A cell's row", row, rows), _index("A cell's column", column, columns)))

    def draw(then: Run) -> Figure:
        found, _ = _reading(then, image)
        worked = arithmetic_figures.node(arithmetic.arithmetic(then, found, place))
        softmax = name == "output" and arithmetic_figures.softmax(arithmetic.softmax(found), place.unit)
        return Figure(join(worked, softmax), worked.rows)

    return _through_time(run, draw)


def attribution(run: Run, image: Image = None, method: str = "integrated", *, untrained: bool = False) -> Figure:
    """Why the answer and not its rival: each pixel's part in the gap, by "integrated", "gradient" or "occlusion".

    `untrained` sets the same map from an untrained network beside it.
    """
    _choose("method", method, METHODS)
    return _through_time(
        _current(run), lambda then: reading_figures.why(why(then, _reading(then, image)[0], method, untrained))
    )


def images(run: Run, numbers: Iterable[int] | None = None) -> Figure:
    """Test images as the network gets them, and how it reads them: by default some of each class."""
    run = _current(run)
    chosen = (
        gallery.samples(run.data) if numbers is None else np.array(_indices("An image", numbers, len(run.test)), int)
    )
    if len(chosen) > MOST_IMAGES:
        raise UserError(f"At most {MOST_IMAGES} images can be shown at once, not {len(chosen):,}.")
    return gallery_figures.readings(gallery.gallery(run, chosen, size=MOST_IMAGES))


def _through_time(run: Run, draw: Callable[[Run], Figure]) -> Figure:
    """The figure, with its timeline if the run has one."""
    if len(run.epochs) == 1 or run.model.off:
        return draw(run)
    count = sum(map(len, run.data.labels.values()))
    work = count * cost_of(run.model, torch.zeros(1, 1, *run.model.shape)).multiply_adds
    most = min(int(FRAME_WORK / work), MOST_FRAMES)
    timeline = Timeline(run.clock, run.epochs, run.epoch, most, lambda epoch: draw(run.at(epoch)).markup)
    return replace(draw(run), timeline=timeline)


def _current(run: Run) -> Run:
    if not isinstance(run, Run):
        raise UserError(
            f"A figure needs a run, not a {type(run).__name__}. digitviz.load(name), digitviz.from_model(model) "
            "and a log's .run each give one."
        )
    return run.current()


def _reading(run: Run, image: Image) -> tuple[reading.Reading, str]:
    """And what to call the image."""
    if np.ndim(image):  # type: ignore[arg-type]
        return reading.explain(run, run.one_image(image)), "The image"
    index = gallery.usual_image(run.data) if image is None else _index("image", image, len(run.test))
    return reading.explain_test_image(run, index), f"Test image {index}"


def _off(run: Run, layer: str) -> tuple[int, ...]:
    return dict(run.model.off).get(layer, ())


def _layer(run: Run, name: str | None) -> str:
    return _choose("layer", run.model.first.name if name is None else name, run.model.layers)


def _check_unshuffle(run: Run, asked: bool) -> None:
    if asked and not layer_analysis.can_unshuffle(run):
        raise UserError(
            "Only a network whose recipe has one fixed shuffle, and a weight for each pixel, can be unshuffled."
        )


def _choose(what: str, given: Any, options: Collection[Any]) -> Any:
    if given not in list(options):
        raise UserError(f"{what} must be one of {', '.join(map(str, options))}, not {given!r}.")
    return given


def _index(what: str, given: Any, count: int) -> int:
    number = given.item() if isinstance(given, torch.Tensor) and given.numel() == 1 else given
    if isinstance(number, bool) or not isinstance(number, Integral) or not 0 <= int(number) < count:
        found = f"an array of shape {tuple(given.shape)}" if getattr(given, "ndim", 0) else repr(given)
        raise UserError(f"{what} must be a whole number from 0 to {count - 1:,}, not {found}.")
    return int(number)


def _indices(what: str, given: Iterable[int], count: int) -> tuple[int, ...]:
    return tuple(_index(what, each, count) for each in (given if np.iterable(given) else [given]))

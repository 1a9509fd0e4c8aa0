"""What the units of a layer do."""

from dataclasses import replace

from digitviz.analysis import units as layer_analysis
from digitviz.analysis.thumbnails import thumbnails
from digitviz.analysis.unit import unit_detail
from digitviz.errors import UserError
from digitviz.figures import unit as unit_figures
from digitviz.figures import units as layer_figures
from digitviz.figures.toolkit.figure import Figure
from digitviz.plot.arguments import choose, current, index, layer_named, through_time
from digitviz.run import Run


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
    run = current(run)
    name = layer_named(run, layer)
    choose("sort", sort, ["index"] if name == "output" else layer_analysis.orders(run, name))
    part = index("part", part, len(layer_analysis.parts(run, name)))
    order = layer_analysis.order(run, name, sort, part, large)
    _check_unshuffle(run, unshuffle)

    def draw(then: Run) -> Figure:
        shown = thumbnails(then, name, order, unshuffle)
        if name == "output":
            return layer_figures.templates(shown, own_scale)
        return layer_figures.grid(layer_analysis.activity(then, name), shown, _off(then, name), own_scale)

    found = None if name == "output" else layer_analysis.activity(run, name)
    return replace(through_time(run, draw), rows=layer_figures.numbers(thumbnails(run, name, order, unshuffle), found))


def unit(run: Run, number: int, layer: str | None = None, *, unshuffle: bool = False) -> Figure:
    """One unit: its weights or optimised input, its response to each class, what excites it, and its ablation."""
    run = current(run)
    name = layer_named(run, layer)
    number = index("number", number, run.model.layers[name].units)
    _check_unshuffle(run, unshuffle)
    return through_time(run, lambda then: unit_figures.detail(unit_detail(then, name, number, (), unshuffle)))


def selectivity(run: Run, layer: str | None = None, *, part: int = 0) -> Figure:
    """Each unit's mean response to each class."""
    run = current(run)
    name = layer_named(run, layer)
    part = index("part", part, len(layer_analysis.parts(run, name)))
    return through_time(run, lambda then: layer_figures.heatmap(layer_analysis.selectivity(then, name), part))


def _off(run: Run, layer: str) -> tuple[int, ...]:
    return dict(run.model.off).get(layer, ())


def _check_unshuffle(run: Run, asked: bool) -> None:
    if asked and not layer_analysis.can_unshuffle(run):
        raise UserError(
            "Only a network whose recipe has one fixed shuffle, and a weight for each pixel, can be unshuffled."
        )

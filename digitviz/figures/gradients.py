"""A run's steps: the loss of each batch, the gradient in each layer, and how the weights spread."""

import numpy as np

from digitviz.analysis.gradients import Gradients, Series
from digitviz.analysis.wording import rounded
from digitviz.cache import drawn
from digitviz.figures.toolkit.charts import Axis, Bar, Plot, bars
from digitviz.figures.toolkit.figure import Figure
from digitviz.figures.toolkit.markup import Html, card, note, strong, tag
from digitviz.figures.toolkit.palette import ACCENT, MUTED, series


def _steps(found: Gradients) -> Axis:
    return Axis("Solver's pass" if found.solved else "Step", 0, int(found.losses.steps[-1]), "d")


def _method(found: Gradients, each: Series) -> str:
    averaged = f" Each point is the mean of {each.stride:,} steps." if each.stride > 1 else ""
    return averaged + (" From a second training of this recipe, which rounded differently." if found.repeated else "")


@drawn
def losses(found: Gradients) -> Figure:
    steps, values = found.losses.steps, found.losses.values
    plot = Plot(_steps(found), Axis.logarithmic("Loss", values))
    batch = "Every pass takes all the training images." if found.solved else "Each step has another batch."
    return card(
        "batch-loss",
        "The loss, step by step",
        plot.draw(plot.line(steps, plot.y.powers(values), ACCENT, "thin")),
        note(batch, _method(found, found.losses)),
        about=found.network,
        rows=[("step", "loss"), *zip(steps.tolist(), values.tolist(), strict=True)],
    )


@drawn
def sizes(found: Gradients) -> Figure:
    first, table = next(iter(found.sizes.values())), [each.values for each in found.sizes.values()]
    plot = Plot(_steps(found), Axis.logarithmic("Size", table))
    marks, pins, zero = [], [], []
    for place, (name, values, colour) in enumerate(zip(found.sizes, table, series(len(table)), strict=True)):
        if not values.any():
            zero.append(name)
            continue
        heights, at = plot.y.powers(values), plot.x.high * (place + 1) / (len(table) + 1)
        marks.append(plot.line(first.steps, heights, colour))
        pins.append(plot.name(at, np.interp(at, first.steps, heights), name, colour))
    return card(
        "gradients",
        "The gradient, layer by layer",
        plot.draw(marks, pins),
        note(
            "The length of the gradient of a layer's weights.",
            _method(found, first),
            bool(zero) and f" It is always zero in {', '.join(zero)}.",
        ),
        about=found.network,
        rows=[("step", *found.sizes), *zip(first.steps.tolist(), *table, strict=True)],
    )


@drawn
def spreads(found: Gradients) -> Figure:
    rows = [
        bar
        for name, (start, end) in found.spreads.items()
        for bar in (
            Bar([name, tag("small", " start")], start, rounded(start), MUTED),
            Bar([name, tag("small", " end")], end, rounded(end)),
        )
    ]
    return card(
        "spread",
        "The spread of the weights",
        bars(rows),
        note("The standard deviation of each layer's weights."),
        about=found.network,
        rows=[("layer", "start", "end"), *((name, *both) for name, both in found.spreads.items())],
    )


def diagnosis(findings: list[str]) -> Html | None:
    return tag("p.diagnosis", strong("It has learned little. "), " ".join(findings)) if findings else None

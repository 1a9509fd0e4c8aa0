"""Learning curves."""

import numpy as np

from digitviz.analysis.curves import Curves, Together
from digitviz.cache import drawn
from digitviz.figures.toolkit.charts import Axis, Plot, key
from digitviz.figures.toolkit.figure import Figure
from digitviz.figures.toolkit.markup import Html, button, card, note, remove, side_by_side, tag
from digitviz.figures.toolkit.palette import ACCENT, MUTED, SECOND, series


@drawn
def learning(found: Curves) -> Figure:
    accuracy, loss = _chart(found, "Read correctly", "accuracy", "%"), _chart(found, "Loss", "loss", "g")
    rows = [(*left, *right[1:]) for left, right in zip(accuracy.rows, loss.rows, strict=True)]
    return Figure(side_by_side(accuracy, loss), rows)


def _chart(found: Curves, title: str, measure: str, form: str) -> Figure:
    x, numbers = Axis(found.clock.capitalize(), 0, found.end, "d"), [row.number for row in found.history]
    train, other = ([getattr(row, f"{split}_{measure}") for row in found.history] for split in ("train", "watched"))
    curves = {found.watched: other} if found.one_set else {"training": train, found.watched: other}
    level = [getattr(found.linear, f"watched_{measure}")] if found.linear else []
    # Both axes start at zero, so that a flat curve looks flat.
    plot = Plot(x, Axis(title, 0, 1.02 if form == "%" else 1.05 * max(*train, *other, *level), form))
    looks = {"training": (SECOND, "dashed"), found.watched: (ACCENT, "solid")}
    marks = [plot.line(numbers, values, *looks[split]) for split, values in curves.items()]
    names = [(split, *looks[split]) for split in reversed(curves)]
    if level:
        marks.append(plot.line([x.low, x.high], level * 2, MUTED, "dotted"))
        names.append((f"linear network, {found.watched}", MUTED, "dotted"))
    pins = None
    if found.kept is not None:
        value = other[numbers.index(found.kept)]
        marks.append(plot.dots([(found.kept, value)], ACCENT, 12))
        pins = plot.flag(found.kept, value, f"kept: {found.kept}")
    rows = [(found.clock, *(f"{split} {measure}" for split in curves)), *zip(numbers, *curves.values(), strict=True)]
    return card(measure, title, plot.draw(marks, pins), key(*names), about=found.network, rows=rows)


@drawn
def together(found: Together, current: str = "") -> Figure:
    """Each run has a colour and a letter. Any but the `current` one can be dropped."""
    letters, colours = "ABCD"[: len(found.names)], series(4)
    every = found.curves
    x = Axis(
        " or ".join(dict.fromkeys(each.clock for each in every)).capitalize(), 0, max(each.end for each in every), "d"
    )
    watched = " or ".join(dict.fromkeys(each.watched for each in every))

    def chart(title: str, measure: str, form: str) -> Html:
        train, other = (
            [[getattr(row, f"{split}_{measure}") for row in each.history] for each in every]
            for split in ("train", "watched")
        )
        plot = Plot(x, Axis(title, 0, 1.02 if form == "%" else 1.05 * max(map(max, train + other)), form))
        marks, pins = [], []
        for place, each in enumerate(every):
            numbers, colour = [row.number for row in each.history], colours[place]
            marks += [plot.line(numbers, train[place], colour, "dotted"), plot.line(numbers, other[place], colour)]
            at = numbers[-1] * (place + 1.5) / (len(every) + 1)
            pins.append(plot.name(at, np.interp(at, numbers, other[place]), letters[place], colour))
        return plot.draw(marks, pins)

    legend = key(
        *(
            (f"{letter}: {name}", colour, "solid")
            for letter, name, colour in zip(letters, found.names, colours, strict=False)
        )
    )
    drops = [
        button("chip", remove("runs", run), f"Drop {letter}", f"Drop {letter}")
        for letter, run in zip(letters, found.runs, strict=True)
        if run != current
    ]
    rows = [(name, *row) for name, each in zip(found.names, every, strict=True) for row in each.history]
    return card(
        "runs",
        "Runs on shared axes",
        legend,
        side_by_side(chart("Read correctly", "accuracy", "%"), chart("Loss", "loss", "g")),
        tag("div.actions", note(f"Solid lines are for {watched} images, and dotted ones for training images."), drops),
        about=f"A is {every[0].network}",
        rows=[
            ("run", x.title.lower(), "training loss", "training accuracy", f"{watched} loss", f"{watched} accuracy"),
            *rows,
        ],
    )

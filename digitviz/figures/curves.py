"""Learning curves."""

from digitviz.analysis.curves import Curves
from digitviz.cache import drawn
from digitviz.figures.toolkit.charts import Axis, Plot, key
from digitviz.figures.toolkit.figure import Figure
from digitviz.figures.toolkit.markup import card, side_by_side, tag
from digitviz.figures.toolkit.palette import ACCENT, MUTED, SECOND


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
        side = f"--side:{120 if value > plot.y.high / 2 else -120}%"
        pins = plot.pin(found.kept, value, tag("span.flag", f"kept: {found.kept}", style=side))
    rows = [(found.clock, *(f"{split} {measure}" for split in curves)), *zip(numbers, *curves.values(), strict=True)]
    return card(title, plot.draw(marks, pins), key(*names), about=found.network, rows=rows)

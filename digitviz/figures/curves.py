"""Learning curves."""

from collections.abc import Sequence

from digitviz.figures.charts import Axis, Plot, key
from digitviz.figures.markup import Html, card, side_by_side, tag
from digitviz.figures.palette import ACCENT, MUTED, SECOND
from digitviz.run import Epoch


def learning(
    history: Sequence[Epoch], watched: str, x: Axis, kept: int | None = None, linear: Epoch | None = None
) -> Html:
    """Accuracy and loss. `linear` is where the linear network ends up on the same watched images."""
    numbers = [row.number for row in history]

    def chart(title: str, measure: str, form: str) -> Html:
        train, other = ([getattr(row, f"{split}_{measure}") for row in history] for split in ("train", "watched"))
        level = [getattr(linear, f"watched_{measure}")] if linear else []
        # Both axes start at zero, so that a flat curve looks flat.
        plot = Plot(x, Axis(title, 0, 1.02 if form == "%" else 1.05 * max(*train, *other, *level), form))
        marks = [plot.line(numbers, train, SECOND, "dashed"), plot.line(numbers, other, ACCENT)]
        names = [(watched, ACCENT, "solid"), ("training", SECOND, "dashed")]
        if level:
            marks.append(plot.line([x.low, x.high], level * 2, MUTED, "dotted"))
            names.append((f"linear network, {watched}", MUTED, "dotted"))
        pins = None
        if kept is not None:
            value = other[numbers.index(kept)]
            marks.append(plot.dots([(kept, value)], ACCENT, 12))
            pins = plot.pin(
                kept,
                value,
                tag("span.flag", f"kept: {kept}", style=f"--side:{120 if value > plot.y.high / 2 else -120}%"),
            )
        rows = [(x.title, f"training {measure}", f"{watched} {measure}"), *zip(numbers, train, other, strict=True)]
        return card(title, plot.draw(marks, pins), key(*names), rows=rows)

    return side_by_side(chart("Read correctly", "accuracy", "%"), chart("Loss", "loss", "g"))

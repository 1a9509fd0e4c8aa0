"""Bars, lines and dots. Marks are placed in thousandths of the plot, which fits any screen and keeps its text size."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from digitviz.analysis.statistics import Score
from digitviz.analysis.wording import percent
from digitviz.figures.toolkit import palette
from digitviz.figures.toolkit.markup import Html, join, tag


def class_name(classes: Sequence[str], label: int) -> Html:
    """A class's name with its colour."""
    return tag("span.class", classes[label], style=f"--c:{palette.class_colour(label)}")


def long_names(classes: Sequence[str]) -> str:
    """The style that makes room for class names, if they need it."""
    return ".long" if max(map(len, classes)) > 2 else ""


def signed(value: float, form: str = ".2f") -> str:
    text = f"{value:+{form}}"
    return text.replace("-", "−") if text.strip("+-0.") else text[1:]  # zero has no sign


@dataclass(frozen=True)
class Bar:
    label: Any
    value: float
    text: Any
    colour: str = palette.ACCENT
    interval: tuple[float, float] | None = None


def bars(rows: Sequence[Bar], most: float | None = None) -> Html:
    """Horizontal bars from zero."""
    low = min(0, *(bar.value for bar in rows))
    span = ((most or max(0, *(bar.value for bar in rows))) - low) / 100 or 1

    def track(bar: Bar) -> Html:
        start, length = (min(bar.value, 0) - low) / span, abs(bar.value) / span
        fill = tag("i", style=f"left:{start:.1f}%;width:{length:.1f}%;background:{bar.colour}")
        if bar.interval is None:
            return tag("span.track", fill)
        least, greatest = bar.interval
        whisker = tag("u", style=f"left:{(least - low) / span:.1f}%;width:{(greatest - least) / span:.1f}%")
        return tag("span.track", fill, whisker)

    return tag("div.bars", [(tag("span", bar.label), track(bar), tag("span", bar.text)) for bar in rows])


def class_bars(classes: Sequence[str], values: np.ndarray) -> Html:
    """One value for each class: in its colour if all are amounts, or by sign if they are not."""
    rows = [
        Bar(class_name(classes, label), value, f"{value:.2f}", palette.class_colour(label))
        if values.min() >= 0
        else Bar(class_name(classes, label), value, signed(value), palette.POSITIVE if value > 0 else palette.NEGATIVE)
        for label, value in enumerate(values.tolist())
    ]
    return bars(rows)


def headline(score: Score) -> Html:
    """One number, with its uncertainty beside it in smaller type."""
    count = f"{score.correct:,} of {score.total:,}"
    return join(tag("b", count), " ", tag("small", f"({percent(score.share)}, {score.uncertainty})"))


def with_interval(score: Score) -> Html:
    return join(tag("b", percent(score.share)), " ", tag("small", score.interval_text))


def score_bar(label: Any, score: Score, colour: str = palette.ACCENT) -> Bar:
    if not score.total:
        return Bar(label, 0, "no images", colour)
    return Bar(label, score.share, with_interval(score), colour, score.interval)


@dataclass(frozen=True)
class Axis:
    title: str
    low: float
    high: float
    form: str = "g"  # of the ticks; "d" keeps them whole, "log" makes the values powers of ten, and "bare" has none

    @classmethod
    def logarithmic(cls, title: str, values: Any) -> "Axis":
        """The whole powers of ten that hold some values, and at most twelve of them."""
        high = math.ceil(math.log10(np.max(values) or 1))
        least = np.min(values, where=np.asarray(values) > 0, initial=10.0 ** (high - 1))
        return cls(title, max(math.floor(math.log10(least)), high - 12), high, "log")

    def powers(self, values: Any) -> np.ndarray:
        """For a logarithmic axis. What is too small for it lies at its end."""
        return np.log10(np.maximum(np.asarray(values, float), 10.0**self.low))

    def place(self, values: Any) -> Any:
        return (np.asarray(values) - self.low) * (1000 / ((self.high - self.low) or 1))

    def ticks(self) -> dict[float, str]:
        if self.form == "bare":
            return {}
        rough = (self.high - self.low) / 6 or 1
        step = next(size for times in (1, 2, 5, 10) if (size := times * 10 ** math.floor(math.log10(rough))) >= rough)
        step = max(step, 1) if self.form in ("d", "log") else step
        values = [step * times for times in range(math.ceil(self.low / step), math.floor(self.high / step) + 1)]
        if self.form == "log":
            return {value: f"{10.0**value:g}" for value in values}
        return {
            value: (f"{100 * value:g}%" if self.form == "%" else f"{value:,g}").replace("-", "−") for value in values
        }


@dataclass(frozen=True)
class Plot:
    x: Axis
    y: Axis

    def _points(self, xs: Any, ys: Any) -> list[tuple[int, int]]:
        across, down = self.x.place(xs).round().astype(int), (1000 - self.y.place(ys)).round().astype(int)
        return list(zip(across.tolist(), down.tolist(), strict=True))

    def line(self, xs: Any, ys: Any, colour: str, style: str = "solid") -> Html:
        points = " ".join(f"{x},{y}" for x, y in self._points(xs, ys))
        return tag(f"polyline.{style}", points=Html(points), style=f"stroke:{colour}")

    def dots(self, points: Any, colour: str, size: float) -> Html:
        """Points are (n, 2). A dot is a line of no length with round ends, so thousands make one small element."""
        path = "".join(f"M{x} {y}h0" for x, y in self._points(*np.transpose(points)))
        return tag("path.dots", d=Html(path), style=f"stroke:{colour};--size:{size:g}")

    def pin(self, x: float, y: float, *children: Any) -> Html:
        """HTML centred on a point, or on the edge if the point is beyond it."""
        left, bottom = np.clip([self.x.place(x), self.y.place(y)], 0, 1000) / 10
        return tag("span.pin", *children, style=f"left:{left:.1f}%;top:{100 - bottom:.1f}%")

    def flag(self, x: float, y: float, words: str) -> Html:
        """Words above a point, or below it in the upper half."""
        side = 120 if self.y.place(y) > 500 else -120
        return self.pin(x, y, tag("span.flag", words, style=f"--side:{side}%"))

    def name(self, x: float, y: float, words: str, colour: str) -> Html:
        """A line's name, on the line."""
        return self.pin(x, y, tag("span.line-name", words, style=f"--c:{colour}"))

    def draw(self, marks: Any, pins: Any = None, shape: str = "wide", **attributes: Any) -> Html:
        across = [tag("i.x", text, style=f"left:{self.x.place(at) / 10:.1f}%") for at, text in self.x.ticks().items()]
        up = [
            tag("i.y", tag("span", text), style=f"bottom:{self.y.place(at) / 10:.1f}%")
            for at, text in self.y.ticks().items()
        ]
        drawing = tag("svg", marks, viewBox="0 0 1000 1000", preserveAspectRatio="none", aria_hidden="true")
        area = tag(f"div.area.{shape}", tag("div.ticks", up, across), drawing, pins, **attributes)
        return tag("div.plot", tag("span.y-title", self.y.title), area, tag("span.x-title", self.x.title))


def key(*lines: tuple[str, str, str]) -> Html:
    """A legend of (name, colour, style)."""
    return tag(
        "p.key",
        [tag("span", tag("i", style=f"border-top:3px {style} {colour}"), name) for name, colour, style in lines],
    )

"""Rows of controls. A control has no state of its own: it is drawn from the address, like any figure."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

from digitviz.ui import address, browser

from digitviz.errors import UserError
from digitviz.figures.toolkit import widgets
from digitviz.figures.toolkit.markup import Html, action, do, tag
from digitviz.run import Run


class Row:
    """Controls side by side, on as many lines as the screen needs. Each method adds one, and gives its value."""

    def __init__(self) -> None:
        self.parts: list[Any] = []
        self.problems: list[str] = []  # with what was typed

    def add(self, *parts: Any) -> None:
        self.parts += parts

    def html(self) -> Html:
        return tag("div.controls", self.parts)

    def menu[Value](
        self, label: str, key: str, options: Mapping[Value, str], default: Value | None = None, hint: str | None = None
    ) -> Value:
        value = address.one_of(key, options, next(iter(options)) if default is None else default)
        self.add(len(options) > 1 and widgets.menu(label, key, options, value, hint))  # a choice of one is no choice
        return value

    def segments[Value](self, label: str, key: str, options: Mapping[Value, str]) -> Value:
        value = address.one_of(key, options, next(iter(options)))
        self.add(widgets.segments(label, key, options, value))
        return value

    def slider[Value](
        self, label: str, key: str, options: Sequence[Value], default: Value, hint: str | None = None
    ) -> Value:
        value = address.one_of(key, options, default)
        self.add(len(options) > 1 and widgets.slider(label, key, list(options), value, hint))
        return value

    def epoch(self, run: Run) -> Run:
        """The run at the moment that a slider chooses, which can also be played."""
        return run.at(self.timeline(run.clock.title(), "epoch", run.epochs, run.kept))

    def timeline(self, label: str, key: str, options: Sequence[int], default: int) -> int:
        """A slider with Play."""
        value = address.one_of(key, options, default)
        slider = widgets.slider(label, key, list(options), value)
        self.add(len(options) > 1 and tag("div.playable", slider, tag("button.action", "Play", data_play=key)))
        return value

    def switch(self, label: str, key: str, default: bool = False, hint: str | None = None) -> bool:
        value = bool(address.index(key, 2, default))
        self.add(widgets.switch(label, key, value, hint))
        return value

    def number(self, label: str, key: str, count: int, default: int = 0) -> int:
        """A whole number below `count`. The browser refuses any other."""
        value = address.index(key, count, default)
        self.add(widgets.box(label, key, value, type="number", min=0, max=count - 1))
        return value

    def text[Value](self, label: str, key: str, parse: Callable[[str], Value], default: Value, hint: str) -> Value:
        """What `parse` refuses stays in the box, and adds to the `problems`."""
        typed = address.text(key)
        try:
            value = parse(typed) if typed else default
        except UserError as error:
            self.problems.append(str(error).replace(key, label, 1))
            self.add(widgets.box(label, key, typed, hint, aria_invalid="true"))
            return default
        self.add(widgets.box(label, key, value, hint))
        return value

    def button(self, label: str, name: str, carry_out: Callable[[], object], main: bool = False) -> None:
        browser.on(name, lambda _: carry_out())
        self.add(action(label, do(name), main))

    def download(self, label: str, file: str, make: Callable[[], bytes | str]) -> None:
        browser.download(f"download {file}", file, make)
        self.add(action(label, do(f"download {file}")))

    @contextmanager
    def folded(self, label: str) -> Iterator["Row"]:
        """Rare controls."""
        inside = Row()
        yield inside
        self.problems += inside.problems
        self.add(tag("details.fold", tag("summary", label), inside.html()))


@contextmanager
def row(name: str = "controls") -> Iterator[Row]:
    controls = Row()
    try:
        yield controls
    except UserError:
        browser.show(name, controls.html())  # so that the choice that caused it can be changed
        raise
    browser.show(name, controls.html())


def views(table: Mapping[str, tuple[str, Callable[[Run], None]]]) -> Callable[[Run], None]:
    """The body of a page that has several views, given each one's question and body."""

    def body(run: Run) -> None:
        view = address.one_of("view", table, next(iter(table)))
        browser.show("views", widgets.views({key: question for key, (question, _) in table.items()}, view))
        table[view][1](run)

    return body

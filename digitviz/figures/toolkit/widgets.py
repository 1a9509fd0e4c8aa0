"""Controls, as HTML. Each shows the value that it is given, and reports a new one as the intent {key: value}."""

import json
from collections.abc import Mapping
from typing import Any

from digitviz.cache import drawn
from digitviz.figures.toolkit.markup import Html, button, tag
from digitviz.recipe import spell


def _labelled(kind: str, label: str, hint: str | None, *control: Any) -> Html:
    return tag(f"label.field.{kind}", tag("span", label), *control, title=hint)


def menu(label: str, key: str, options: Mapping[Any, str], value: Any, hint: str | None = None) -> Html:
    return _menu(label, key, tuple(options.items()), value, hint)


@drawn
def _menu(label: str, key: str, options: tuple[tuple[Any, str], ...], value: Any, hint: str | None) -> Html:
    choices = [tag("option", name, value=spell(option)) for option, name in options]
    return _labelled(
        "menu", label, hint, tag("select", choices, aria_label=label, data_key=key, data_value=spell(value))
    )


def slider(label: str, key: str, options: list[Any], value: Any, hint: str | None = None) -> Html:
    track = tag(
        "input",
        type="range",
        max=len(options) - 1,
        aria_label=label,
        data_key=key,
        data_value=spell(value),
        data_options=json.dumps([spell(option) for option in options]),
    )
    return _labelled("slider", label, hint, tag("b", aria_hidden="true"), track)


def switch(label: str, key: str, value: bool, hint: str | None = None) -> Html:
    box = tag("input", type="checkbox", role="switch", data_key=key, data_value=int(value))
    return tag("label.switch", box, label, title=hint)


def box(label: str, key: str, value: Any, hint: str | None = None, **attributes: Any) -> Html:
    """For typing."""
    entry = tag("input", data_key=key, data_value=spell(value), autocomplete="off", autocapitalize="off", **attributes)
    return _labelled("box", label, hint, entry)


def segments(label: str, key: str, options: Mapping[Any, str], value: Any) -> Html:
    """A few options, all in sight."""
    choices = [
        button("segment", {key: option}, name, name, aria_pressed=str(option == value).lower())
        for option, name in options.items()
    ]
    return tag("div.segments", choices, role="toolbar", aria_label=label)


def views(questions: Mapping[str, str], value: str) -> Html:
    """A page's views: all in sight, or where they do not fit, in a menu. controls.css shows one of the two."""
    return tag("div.views", segments("View", "view", questions, value), menu("View", "view", questions, value))

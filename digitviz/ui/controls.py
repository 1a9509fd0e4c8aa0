"""Streamlit's widgets, tied to the address: each shows what the address says, and a change goes back to it."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, TypeVar

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from digitviz.ui import address

from digitviz.recipe import spell
from digitviz.run import Run

Value = TypeVar("Value")

_in_sight = ContextVar("in_sight", default=True)


def tie(key: str, value: Any, default: Any, clears: Sequence[str] = ()) -> dict[str, Any]:
    """The arguments that make any widget show `value` and write to the address's `key`."""
    name = f"widget {key}"
    if st.session_state.get(name) != value:
        st.session_state[name] = value

    def changed() -> None:
        new = st.session_state[name]
        address.update(
            {key: "" if new == default else int(new) if isinstance(new, bool) else new, **dict.fromkeys(clears, "")}
        )

    return {"key": name, "on_change": changed}


def row() -> DeltaGenerator:
    """Controls side by side, on as many lines as the screen needs."""
    return st.container(horizontal=True, vertical_alignment="bottom")


@contextmanager
def folded(label: str, container: Callable[..., Any] = st.expander) -> Iterator[None]:
    """Rare controls. While they are folded away they still give their values, but cost no widgets."""
    with container(label, key=f"fold {label}", on_change="rerun"), row():
        token = _in_sight.set(bool(st.session_state[f"fold {label}"]))
        try:
            yield
        finally:
            _in_sight.reset(token)


def _pick(
    widget: Callable[..., Any],
    label: str,
    key: str,
    options: Mapping[Value, str],
    default: Value | None,
    clears: Sequence[str],
    **style: Any,
) -> Value:
    default = next(iter(options)) if default is None else default
    value = address.one_of(key, options, default)
    if len(options) > 1 and _in_sight.get():  # a choice of one is no choice
        widget(label, list(options), format_func=options.__getitem__, **tie(key, value, default, clears), **style)
    return value


def segments(
    label: str,
    key: str,
    options: Mapping[Value, str],
    default: Value | None = None,
    clears: Sequence[str] = (),
    **style: Any,
) -> Value:
    """A few options, all in sight. Their names are Markdown, so they must not come from users."""
    return _pick(st.segmented_control, label, key, options, default, clears, required=True, **style)


def menu(
    label: str,
    key: str,
    options: Mapping[Value, str],
    default: Value | None = None,
    clears: Sequence[str] = (),
    **style: Any,
) -> Value:
    """Typing in a menu is switched off, or a phone would cover it with its keyboard."""
    return _pick(st.selectbox, label, key, options, default, clears, **{"width": 160, "filter_mode": None, **style})


def slider(
    label: str, key: str, options: Sequence[Value], default: Value, clears: Sequence[str] = (), **style: Any
) -> Value:
    names = {option: str(option).replace("-", "−") for option in options}
    return _pick(st.select_slider, label, key, names, default, clears, **{"width": 160, **style})


def toggle(label: str, key: str, default: bool = False, **style: Any) -> bool:
    value = bool(address.index(key, 2, default))
    if _in_sight.get():
        st.toggle(label, **tie(key, value, default), **style)
    return value


def number(label: str, key: str, count: int, default: int = 0, **style: Any) -> int:
    """A whole number below `count`."""
    value = address.index(key, count, default)
    st.number_input(label, 0, count - 1, **tie(key, value, default), **{"width": 160, **style})
    return value


def text(label: str, key: str, parse: Callable[[str], Value], default: Value, **style: Any) -> Value:
    value = address.read(key, parse, default)
    if _in_sight.get():
        st.text_input(label, **tie(key, spell(value), spell(default)), **style)
    return value


def views(table: Mapping[str, tuple[str, Callable[[Run], None]]]) -> Callable[[Run], None]:
    """The body of a page that has several views, given each one's name and body."""

    def body(run: Run) -> None:
        names = {key: name for key, (name, _) in table.items()}
        table[segments("View", "view", names, label_visibility="collapsed")][1](run)

    return body

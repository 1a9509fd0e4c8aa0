"""The address holds every choice, so a slide can link to any view and a phone that slept finds its place again."""

from collections.abc import Callable, Collection, Mapping
from typing import Any, TypeVar

import streamlit as st

from digitviz.recipe import spell

Value = TypeVar("Value")
Default = TypeVar("Default")

LONGEST = 2000  # characters in one value


def read(key: str, parse: Callable[[str], Value], default: Default) -> Value | Default:
    """A value from the address. One that `parse` refuses gives the default, and a notice."""
    if not (text := st.query_params.get(key)):
        return default
    try:
        if len(text) <= LONGEST:
            return parse(text)
    except (ValueError, LookupError):
        pass
    if st.session_state.get(f"refused {key}") != text:
        st.session_state[f"refused {key}"] = text
        st.toast(f"The address's **{key}** makes no sense here, so this is the default.")
    return default


def one_of(key: str, options: Collection[Value], default: Default) -> Value | Default:
    return read(key, lambda text: {spell(option): option for option in options}[text], default)


def several_of(key: str, options: Collection[str]) -> list[str]:
    return read(key, lambda text: [{option: option for option in options}[part] for part in text.split(",")], [])


def index(key: str, count: int, default: Default) -> int | Default:
    """A whole number from 0 up to, but not including, `count`."""
    return read(key, lambda text: range(count).index(int(text)), default)


def indices(key: str, count: int, length: int | None = None) -> tuple[int, ...]:
    """Several such numbers, with commas between."""
    return read(key, lambda text: whole_numbers(text, count, length), ())


def whole_numbers(text: str, count: int, length: int | None = None) -> tuple[int, ...]:
    numbers = tuple(range(count).index(int(part)) for part in text.split(","))
    if length not in (None, len(numbers)):
        raise ValueError(text)
    return numbers


def update(changes: Mapping[str, Any], keep: bool = True) -> None:
    """Change the address in one step of the browser's history. An empty value takes its key out."""
    merged = {**(st.query_params.to_dict() if keep else {}), **changes}
    st.query_params.from_dict({key: spell(value) for key, value in merged.items() if spell(value)})

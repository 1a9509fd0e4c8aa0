"""Put figures on the screen, and hear their clicks. The scripts and the stylesheet are in web/."""

import re
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl

import streamlit as st

from digitviz.ui import address

from digitviz.figures.embedding import Trace
from digitviz.figures.markup import join, tag


def _web(*names: str) -> str:
    return "\n".join((Path(__file__).parent / "web" / name).read_text(encoding="utf-8") for name in names)


_STYLES = _web("page.css", "figures.css").encode()
_page = st.components.v2.component("digitviz_page", js=_web("download.js", "page.js"), isolate_styles=False)
_figure = st.components.v2.component("digitviz_figure", js=_web("figure.js"), isolate_styles=False)


def install() -> None:
    """Send the styles and the script that all of a page's figures share."""
    _page(key="install", data=_STYLES)


def show(key: str, *figures: Any, on_trace: Callable[[Trace], None] | None = None) -> None:
    """Draw figures, one below the other. A click changes the address; a tap or drag on a picture calls `on_trace`."""
    key = f"figure-{key}"

    def clicked() -> None:
        _obey(st.session_state.get(key, {}).get("set"), on_trace)

    known = key in st.session_state
    report = _figure(key=key, data=join(figures).encode(), on_set_change=clicked).set
    if report and not known:  # Streamlit had dropped the figure's state, so the callback could not see this click
        _obey(report, on_trace)
        st.rerun()


def say(*words: Any) -> None:
    """Words with nothing to click. They cost the server less this way than as a figure."""
    st.html(tag("div.dv", words))


def _obey(report: object, on_trace: Callable[[Trace], None] | None) -> None:
    changes = dict(parse_qsl(str(report or "")[: address.LONGEST], keep_blank_values=True))
    if "trace" in changes and on_trace:
        with suppress(ValueError):
            on_trace(parse_trace(changes["trace"]))
    elif changes:
        address.update({name: value for name, value in changes.items() if re.fullmatch("(?!embed)[a-z_]+", name)})


def parse_trace(text: str) -> Trace:
    numbers = address.whole_numbers(text, 1001)
    return tuple(zip(numbers[::2], numbers[1::2], strict=True))

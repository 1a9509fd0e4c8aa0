"""Answers while the pen is still down. The browser's half is web/pen.js.

Only a fragment of the page runs for each. A few pens at a time get them, while the server has time to spare.
"""

from collections.abc import Callable
from contextlib import suppress
from threading import Lock
from typing import Any

import numpy as np
import streamlit as st
from cachetools import TTLCache

from digitviz.ui import browser

from digitviz import ink
from digitviz.errors import UserError
from digitviz.figures.toolkit.figure import Figure
from digitviz.figures.toolkit.markup import join
from digitviz.server.queue import pages_being_drawn

MOST_PENS = 3
MOST_PAGES = 1  # that others may be waiting for meanwhile
SECONDS_HELD = 1  # after a pen's last answer, its place goes to another

_pens: TTLCache[str, None] = TTLCache(MOST_PENS, SECONDS_HELD)
_lock = Lock()
_listener = st.components.v2.component("digitviz_pen", js=browser.web("pen-listener.js"), isolate_styles=False)


def follow(draw: Callable[[list[np.ndarray]], Figure]) -> None:
    """As the strokes grow, the page's figure called "live" gives way to what `draw` makes of them."""
    session = browser.session()

    @st.fragment
    def listen() -> None:
        asked = _listener(key="pen-listener", on_strokes_change=lambda: None).strokes
        reply = isinstance(asked, dict) and join(asked.get("number"), " ", _figure(session, asked.get("strokes"), draw))
        browser.mount("pen", reply or "")

    listen()


def _figure(session: str, strokes: Any, draw: Callable[[list[np.ndarray]], Figure]) -> Figure | None:
    with suppress(UserError):  # the whole page will say why, once the pen is lifted
        return draw(ink.checked(strokes)) if admit(session) else None
    return None


def admit(session: str) -> bool:
    with _lock:
        admitted = pages_being_drawn() <= MOST_PAGES and (session in _pens or len(_pens) < MOST_PENS)
        if admitted:
            _pens[session] = None
        return admitted

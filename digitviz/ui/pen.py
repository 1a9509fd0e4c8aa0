"""Answers while the pen is still down. The browser's half is web/pen.js.

Each is one plain HTTP request, since even a fragment of a Streamlit page takes longer than the diagram itself.
A few pens at a time get them, while the server has time to spare.
"""

import json
from collections.abc import Callable
from contextlib import suppress
from threading import Lock
from weakref import WeakValueDictionary

import numpy as np
from cachetools import TTLCache

from digitviz.ui import browser

from digitviz import ink
from digitviz.errors import UserError
from digitviz.figures.toolkit.figure import Figure
from digitviz.server.internals import answer_posts
from digitviz.server.queue import pages_being_drawn

type Draw = Callable[[list[np.ndarray]], Figure]

FOLDER = "pen"
MOST_BYTES = 250_000  # of strokes
MOST_PENS = 3
MOST_PAGES = 1  # that others may be waiting for meanwhile
SECONDS_HELD = 1  # after a pen's last answer, its place goes to another

_followed: WeakValueDictionary[str, Draw] = WeakValueDictionary()  # by session
_pens: TTLCache[str, None] = TTLCache(MOST_PENS, SECONDS_HELD)
_lock = Lock()


def follow(draw: Draw) -> None:
    """As the strokes grow, the page's figure called "live" gives way to what `draw` makes of them."""
    answer_posts(FOLDER, answer, MOST_BYTES)
    _followed[browser.session()] = draw
    browser.offer_pen(f"./{FOLDER}/{browser.session()}", draw)


def answer(session: str, strokes: bytes) -> str:
    """The figure, or nothing for a refusal."""
    if (draw := _followed.get(session)) and admit(session):
        with suppress(UserError, ValueError, RecursionError):  # the whole page will say why, once the pen is lifted
            return draw(ink.checked(json.loads(strokes))).markup
    return ""


def admit(session: str) -> bool:
    with _lock:
        admitted = pages_being_drawn() <= MOST_PAGES and (session in _pens or len(_pens) < MOST_PENS)
        if admitted:
            _pens[session] = None
        return admitted

"""The conversation with the browser, whose half is web/server.js.

The browser owns the address and all that is the visitor's own. The server draws a page from those, and keeps no view's
state. Every run ends with an answer that says what was drawn, so the browser knows when the screen is up to date.
"""

import json
import secrets
from collections.abc import Callable, Iterator
from contextvars import ContextVar
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path
from typing import Any

import streamlit as st

from digitviz.errors import UserError
from digitviz.figures.navigation import PAGES
from digitviz.figures.toolkit.markup import join, tag
from digitviz.figures.toolkit.styles import STYLES
from digitviz.keys import KEYS, dependencies
from digitviz.recipe import DEFAULT, spell
from digitviz.server.internals import mount_stateless

LIVE_CANVAS = "Draw"  # the one whose strokes are sent as each ends


def web(*names: str) -> str:
    return "\n".join((Path(__file__).parent / "web" / name).read_text(encoding="utf-8") for name in names)


_SCRIPT = web(
    "address.js",
    "server.js",
    "draw.js",
    "taps.js",
    "gestures.js",
    "ink.js",
    "pen.js",
    "play.js",
    "scatter.js",
    "scatter-plotly.js",
    "scatter-glide.js",
    "scatter-pointer.js",
    "download.js",
    "focus.js",
    "focus-fit.js",
    "lecture.js",
    "hall.js",
    "page.js",
)
_SETUP = {
    "styles": web("page.css") + STYLES + web("scatter.css", "focus.css", "focus-cards.css", "lecture.css"),
    "dependsOn": {name: dependencies(name) for name in KEYS},
    "following": [name for name, key in KEYS.items() if key.follows],
    "pages": [page.path for page in PAGES.values()],
    "liveCanvas": LIVE_CANVAS,
    "defaultNetwork": DEFAULT,
}
_SETUP_BYTES = json.dumps(_SETUP).encode()
_page = st.components.v2.component("digitviz_page", js=_SCRIPT, isolate_styles=False)
_FIGURE_SCRIPT = web("figure.js")


@dataclass
class Request:
    """What the browser last sent beside its address. It is a stranger's: whoever uses a value must check it."""

    number: int = 0
    session: str = ""  # the one that it was meant for
    visitor: str = ""  # the secret by which the browser is known; blank until it has spoken
    keys: list[Any] = field(default_factory=list)  # to the rooms that it presents
    ink: dict[str, Any] = field(default_factory=dict)  # the strokes on each canvas
    mouse: bool = False  # whether it has a pointer that can hover
    action: str = ""  # blank once it has been carried out
    value: str = ""
    tap: str = ""  # a secret that is the same each time one action is sent

    @classmethod
    def of(cls, sent: Any) -> "Request":
        blank, given = vars(cls()), sent if isinstance(sent, dict) else {}
        return cls(**{name: given[name] for name in blank if type(given.get(name)) is type(blank[name])})


@dataclass
class _Session:
    id: str = field(default_factory=lambda: secrets.token_hex(8))
    runs: Iterator[int] = field(default_factory=count)
    request: Request = field(default_factory=Request)
    reply: dict[str, Any] = field(default_factory=dict)  # to that request
    pen: object = None  # see offer_pen
    position: str | None = None  # see has_moved


# Each run has its own, since Streamlit may start the next before this one has stopped.
_request: ContextVar[Request] = ContextVar("request")
_answer: ContextVar[dict[str, Any]] = ContextVar("answer")
_shown: ContextVar[list[str]] = ContextVar("shown")


def listen(page: str) -> None:
    """Begin a run: send the styles and scripts, and hear what the browser has sent."""
    heard = Request.of(_page(key="page", data=_SETUP_BYTES, on_request_change=lambda: None).request)
    session = st.session_state.setdefault("session", _Session())
    if heard.number > session.request.number:
        if heard.session != session.id:  # after a restart, Streamlit sends the last request again
            heard.action = ""
        session.request, session.reply = heard, {}
    _request.set(session.request)
    _shown.set([])
    _answer.set(
        {
            "session": session.id,
            "run": next(session.runs),  # so that every answer is news
            "heard": session.request.number,
            "reply": session.reply,  # every answer repeats it, in case one is lost
            "page": page,
            "query": {key: text for key, text in st.query_params.items() if key in KEYS},
        }
    )


def answer() -> None:
    """End a run."""
    if "pen" not in _answer.get():
        st.session_state["session"].pen = None
    show("answer", tag("data", value=json.dumps(_answer.get())))
    request().action = ""
    shown().clear()


def show(key: str, *figures: Any) -> None:
    """Draw figures, one below the other."""
    if html := join(figures):
        shown().append(html)
        mount_stateless("digitviz_figure", _FIGURE_SCRIPT, f"figure-{key}", html.encode())
    else:
        st.empty()  # so that what follows keeps its place


def shown() -> list[str]:
    """The markup that this run has drawn so far."""
    return _shown.get()


def session() -> str:
    """What this connection is known by. Unlike a visitor's token, no browser can choose it."""
    return _answer.get()["session"]


def page() -> str:
    return _answer.get()["page"]


def query() -> dict[str, str]:
    return _answer.get()["query"]


def request() -> Request:
    return _request.get()


def on(action: str, carry_out: Callable[[str], object]) -> None:
    """If the browser asks for this action, carry it out on its value, and draw the page again from the top.

    A request whose answer is lost will be sent again, so doing an action twice must do no harm.
    """
    asked = request()
    if asked.action != action:
        return
    try:
        carry_out(asked.value)
    except UserError as error:
        say(str(error))
    asked.action = ""
    st.rerun()


def say(words: str) -> None:
    """In reply to an action: a message that stays until the next tap."""
    _answer.get()["reply"]["say"] = words


def go(query: dict[str, Any]) -> None:
    """In reply to an action: another address on this page. The browser keeps a room's `key` out of it."""
    if "key" in query:
        request().keys.insert(0, query["key"])
    _answer.get()["reply"]["go"] = {key: spell(value) for key, value in query.items()}


def download(action: str, name: str, make: Callable[[], bytes | str]) -> None:
    """Offer a file, which is only made when this action asks for it."""
    on(action, lambda _: send_file(name, make()))


def send_file(name: str, content: bytes | str) -> None:
    """In reply to an action."""
    content = content.encode() if isinstance(content, str) else content
    files = st.runtime.get_instance().media_file_mgr
    url = files.add(content, "application/octet-stream", "download", name, is_for_static_download=True)
    _answer.get()["reply"]["download"] = {"url": url, "name": name}


def amend(changes: dict[str, Any]) -> None:
    """Have the browser change the address that is being drawn, unless it has moved on. "" takes a key out."""
    _answer.get().setdefault("amend", {}).update({key: spell(value) for key, value in changes.items()})


def refused() -> list[str]:
    """The keys that are to be taken out of the address."""
    return [key for key, value in _answer.get().get("amend", {}).items() if not value]


def keep(keys: list[str]) -> None:
    """Leave those keys in the address after all."""
    for key in keys:
        del _answer.get()["amend"][key]


def redirect(address: str) -> None:
    """Have the browser go to another page's address in place of this one."""
    _answer.get()["redirect"] = address


def has_moved(position: str) -> bool:
    """Whether this connection was last at another position. One that has just begun, as after a reload, was not."""
    session = st.session_state["session"]
    last, session.position = session.position, position
    return last not in (None, position)


def offer_room(address: str, version: int) -> None:
    """Say where a phone can vote, and ask whether its room has gone on from this version."""
    _answer.get()["room"] = {"address": address, "version": str(version)}


def offer_pen(address: str, draw: object) -> None:
    """Say where a pen that is down can ask, and hold what answers it for as long as this page is shown."""
    _answer.get()["pen"], st.session_state["session"].pen = address, draw


def look_again(seconds: float) -> None:
    """Have the browser ask for this page again."""
    said = _answer.get()
    said["again"] = min(seconds, said.get("again", seconds))

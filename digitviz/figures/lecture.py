"""The bar over a lecture, and the slides that hide its page."""

import json
from typing import Any

import segno

from digitviz.cache import drawn
from digitviz.figures.toolkit.markup import Html, Intent, action, button, do, join, link, notice, strong, tag

ASK = {"aside": "ask", "poll": "", "join": ""}
NO_ASIDE = {"aside": "", "poll": "", "ask": "", "choices": ""}
HOW_TO_ASK = {
    "choices": "Ask with these choices",
    "percent": "Ask for a percentage",
    "digit": "Ask about a misread image",
}


def bar(title: Any, *tools: Any, stops: list[str] | None = None, problem: str = "") -> Html:
    """`stops` are the addresses that the arrow keys walk through: see web/lecture.js."""
    turns = stops and [
        tag("button.action", sign, data_turn=by, aria_label=name, title=name)
        for sign, by, name in (("‹", -1, "Previous"), ("›", 1, "Next"))
    ]
    row = tag("div.lectern", turns or None, tag("h2", title), tools, data_stops=json.dumps(stops) if stops else None)
    return join(row, problem and tag("div.mistake", notice(problem)))


def place(number: int, count: int, heading: str) -> Html:
    return join(tag("small", f"{number}/{count} "), heading)


def room_tools(code: str, view_is_shown: bool) -> Html:
    return join(
        action("Ask the hall", ASK),
        action("Send to phones", do("send view"), disabled=None if view_is_shown else ""),
        button("code", {"join": 1}, "Show how to join", tag("small", "Room "), strong(code)),
    )


def way_in(rooms: list[str]) -> Html:
    """Into the newest room that this browser opened, or a new one."""
    return join(
        [action(f"Use room {code}", {"hall": code}) for code in rooms[-1:]], action("Open a room", do("open hall"))
    )


def close(name: str, intent: Intent) -> Html:
    return button("action", intent, name, "✕", aria_label=name)


def follower(code: str, new_view: str) -> Html:
    way = (
        way_to(new_view, "Open the new view")
        if new_view
        else link("action", "Classroom", {"room": code}, "Back to the room")
    )
    return bar(f"Room {code}", way, close("Leave the room", {"hall": "", "sent": ""}))


def slide(*children: Any, tools: Any = None) -> Html:
    return tag("div.slide", tag("div.shown", *children), tag("div.actions", tools))


@drawn
def invitation(code: str, url: str) -> Html:
    qr = segno.make(url, error="m").svg_inline(omitsize=True, border=3, title=url)
    return tag("div.invitation", Html(qr), strong(code), tag("a.inline", url, href=url, target="_blank"))


def way_to(address: str, words: str) -> Html:
    return tag("a.action.main", words, href=address, data_page="")

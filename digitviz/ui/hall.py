"""Between a room and its phones. The browser's half is web/hall.js.

A vote, and a look at whether there is news, are each one plain HTTP request. A whole hall sends them at once, and
drawing a page for each would take many seconds.
"""

import json
from contextlib import suppress

import streamlit as st

from digitviz.ui import browser

from digitviz.errors import UserError
from digitviz.figures import lecture
from digitviz.figures.toolkit.markup import Html, notice
from digitviz.server import links
from digitviz.server.internals import answer_posts
from digitviz.store import polls, rooms
from digitviz.store.rooms import Room

FOLDER = "hall"
MOST_BYTES = 300
COUNTED = "counted"


def invitation(room: Room) -> Html:
    classroom = (st.context.url or "").removesuffix(browser.page()).removesuffix("/") + "/Classroom"
    link = links.join_link(classroom, room)
    words = "This computer seems to be on no network. Join the hall's, or type the computer's address in Classroom."
    return lecture.invitation(room.code, link) if link else notice(words)


def follow(room: Room) -> None:
    """Have this page drawn again when the room has news for its phones."""
    answer_posts(FOLDER, answer, MOST_BYTES)
    browser.offer_room(f"./{FOLDER}/{room.code}", room.version)


def answer(code: str, sent: bytes) -> str:
    """The room's version, or for a vote COUNTED. After any other answer, the browser asks the page, which says why."""
    with suppress(UserError, ValueError, TypeError):
        room = rooms.find(code)
        if not sent:
            return str(room.version)
        token, ballot = map(str, json.loads(sent))
        polls.vote(room, token, ballot)
        return COUNTED
    return "refused"

"""A student's screen in a classroom: a drawing to make, a question to answer, or a view to try."""

from contextlib import suppress

import streamlit as st

from digitviz.ui import browser, canvas, catalog, hall
from digitviz.ui.browser import show
from digitviz.ui.page import visitor_token

from digitviz.analysis.votes import tally
from digitviz.classroom import figures, scoring
from digitviz.errors import UserError
from digitviz.figures import votes
from digitviz.figures.toolkit.markup import action, do, note, notice, tag
from digitviz.ink import CANVAS
from digitviz.ink.strokes import sketch_of
from digitviz.run import Run
from digitviz.store import polls, rooms
from digitviz.store.rooms import Drawing, Room

PACE, REFUSED_PACE = 15, 3  # seconds between looks at the room, where no news of it has come


def network_of(room: Room) -> Run | None:
    """The room's network, if it is still there."""
    with suppress(UserError):
        run = catalog.shared(room.network)
        return run if run.data.classes == room.classes else None
    return None


def _answer(room: Room, drawing: Drawing) -> int | None:
    run = network_of(room)
    return int(scoring.answers(run, scoring.Drawings((drawing,), room.centring))[0]) if run else None


def attend(room: Room) -> None:
    """A phone follows the presenter."""
    token = visitor_token()
    visitor = rooms.join(room, token)
    browser.on("vote", lambda ballot: polls.vote(room, token, ballot))
    hall.follow(room)
    browser.look_again(PACE)
    if room.cue == rooms.DRAW:
        return _draw(room, visitor)
    with st.container(key="following"):
        if poll := polls.cued(room):
            found, own = tally(poll), polls.own_vote(room, poll, token)
            return show("cue", votes.results(found, own) if poll.revealed else votes.ballot(found, own))
        return show("cue", figures.waiting(room.code) if room.cue == rooms.WAIT else figures.to_try(room.cue))


def _draw(room: Room, visitor: str) -> None:
    turn, last = rooms.progress(room, visitor)
    sheet = f"{room.code} {turn}"  # each turn has a canvas of its own
    refusal = rooms.refusal(room, visitor)

    def send(tapped: str) -> None:
        if refusal or tapped != str(turn):  # the page says why not, or that turn's drawing is in already
            return
        if sketch_of(strokes := canvas.strokes(sheet), CANVAS) is None:
            sent = "Your last drawing was sent." if turn else "There is nothing to send yet."
            raise UserError(f"{sent} Draw in the black square, then press Send.")
        rooms.send(room, visitor, turn, strokes)

    browser.on("send", send)
    with st.container(key="student"):
        show("prompt", figures.prompt(room, rooms.prompt(room, visitor, turn)))
        button = action("Send", do("send", turn), main=True, disabled="" if refusal else None)
        canvas.draw(sheet, tag("div.wide-buttons", button))
        receipt = last and figures.receipt(last, _answer(room, last), room.classes, turn)
        show("receipt", refusal and notice(refusal), receipt, note(f"Room {room.code}."), figures.PRIVACY)
    if refusal:
        browser.look_again(REFUSED_PACE)

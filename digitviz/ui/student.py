"""A student's screen in a classroom: what to draw, the canvas, and Send."""

from contextlib import suppress

import streamlit as st

from digitviz.ui import address, canvas, shelf
from digitviz.ui.screen import show

from digitviz.classroom import rooms
from digitviz.classroom.rooms import Room
from digitviz.errors import UserError
from digitviz.figures import room as figures
from digitviz.figures.markup import note, notice
from digitviz.ink.strokes import sketch_of
from digitviz.run import Run


def network_of(room: Room) -> Run | None:
    """The network that the room was opened with, if it is still there."""
    with suppress(UserError):
        run = shelf.network(room.network)
        return run if run.data.classes == room.classes else None
    return None


def _visitor(room: Room) -> str:
    """The visitor's token. It is kept in their address, so a phone that slept carries on."""
    if not (visitor := address.read("me", rooms.parse_visitor, None)):
        if room.code not in st.session_state:
            st.session_state[room.code] = rooms.join(room)
        address.update({"me": (visitor := st.session_state[room.code])})
    return visitor


def attend(room: Room) -> None:
    visitor = _visitor(room)
    turn, last = rooms.progress(room, visitor)

    def send() -> None:
        """A second tap carries the same turn, and changes nothing."""
        try:
            if sketch_of(strokes := canvas.strokes(), rooms.CANVAS) is None:
                raise UserError("Nothing was sent: draw in the black square first.")
            rooms.send(room, visitor, turn, strokes)
            canvas.start_over()
        except UserError as error:
            st.session_state.refusal = str(error)

    with st.container(key="pupil"):
        show("prompt", figures.prompt(room, rooms.prompt(room, visitor, turn)))
        canvas.draw()
        with st.container(key="send"):
            st.button("Send", type="primary", width="stretch", key=f"turn {turn}", on_click=send)
        refusal = st.session_state.pop("refusal", "The room is paused." if room.paused else "")
        receipt = last and figures.receipt(network_of(room), last, turn)
        show("receipt", refusal and notice(refusal), receipt, note(f"Room {room.code}."), figures.PRIVACY)

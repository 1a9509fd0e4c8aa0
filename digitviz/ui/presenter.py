"""The presenter's screen in a classroom. Only someone with the room's key gets here."""

from functools import partial

import streamlit as st
from streamlit.net_util import get_internal_ip

from digitviz.ui import address, controls, shelf
from digitviz.ui.screen import say, show

from digitviz.classroom import links, rooms
from digitviz.classroom.marking import Marking, as_npz
from digitviz.classroom.rooms import Room
from digitviz.errors import UserError
from digitviz.figures import room as figures
from digitviz.figures.markup import note, notice, side_by_side
from digitviz.run import Run

PACE = 1  # seconds between looks at the room


def invite(room: Room) -> None:
    url, host = st.context.url or "", ""
    place = st.container()
    if links.is_local(url):
        found = get_internal_ip() or "localhost"
        default = "" if links.is_local(f"//{found}") else found
        host = controls.text("This computer's address on the hall's network", "host", links.parse_host, default)
    link = links.join_link(url, room, host)
    with place:
        show(
            "invitation",
            figures.invitation(room.code, link)
            if link
            else notice(
                "This computer seems to be on no network. Join the hall's, and reload this page or type the "
                "computer's address."
            ),
        )


def present(room: Room, run: Run, projecting: bool) -> None:
    if run.data.classes != room.classes:
        raise UserError("This network has other classes than those the room is drawing. Choose another.")
    with controls.row():
        centred = controls.toggle("Centring", "centring", True, help="Switch it off to see what the score owed to it.")
        wall = controls.toggle("Show the wall", "wall", True)
        st.button(
            "Reopen the room" if room.paused else "Pause the room", on_click=rooms.pause, args=(room, not room.paused)
        )
        if projecting:
            st.button("Leave the projector view", on_click=address.update, args=[{"view": "", "key": room.key}])
        else:
            st.button(
                "Projector view",
                on_click=address.update,
                args=[{"view": "project", "key": ""}],
                help="Takes your key out of the address.",
            )
            _keep_or_delete(room, run)
    left, right = st.columns([4, 7])
    with left:
        invite(room)
    with right:
        _drawings(room.code, run.name, centred, wall)
    _results(room.code, run.name, centred)


def _keep_or_delete(room: Room, run: Run) -> None:
    def delete() -> None:
        rooms.delete(room)
        del st.session_state.presenting
        address.update({"net": run.name}, keep=False)

    with st.popover("Keep or delete"):
        say(
            note(
                "Bookmark this page: its address is your key to the room. Community Cloud's disk does not last, so "
                "download the drawings before you leave."
            ),
        )
        st.download_button(
            "Download the drawings (.npz)", partial(as_npz, room, run.data), f"room-{room.code}.npz", on_click="ignore"
        )
        st.button("Delete the room and its drawings for good", on_click=delete)


def _marking(code: str, centred: bool) -> tuple[Room, Marking]:
    try:
        room = rooms.find(code)
        return room, Marking(rooms.drawings(room), centred)
    except UserError:
        st.rerun()  # the whole page will say why


@st.fragment(run_every=PACE)
def _drawings(code: str, network: str, centred: bool, wall: bool) -> None:
    run, (room, marking) = shelf.network(network), _marking(code, centred)
    cell, page = address.indices("cell", len(room.classes), length=2), address.index("part", rooms.MOST_DRAWINGS, 0)
    show(
        "wall",
        figures.summary(run, marking),
        wall and bool(marking.drawings) and figures.wall(run, marking, cell, page),
    )
    number = address.read("drawing", int, None)
    for drawing in [drawing for drawing in marking.drawings if wall and drawing.id == number]:
        show("drawing", figures.one(run, drawing, centred))
        with controls.row():
            st.button("Remove this drawing", on_click=rooms.remove, args=(room, drawing))
            st.button("Remove all by this visitor", on_click=rooms.remove, args=(room, drawing, True))


@st.fragment(run_every=PACE)
def _results(code: str, network: str, centred: bool) -> None:
    run, (room, marking) = shelf.network(network), _marking(code, centred)
    if marking.drawings:
        readers = [other for other in shelf.networks(run) if other.data.classes == room.classes]
        show("scores", side_by_side(figures.scores(readers, marking), figures.matrix(run, marking)))
        show("landing", side_by_side(figures.landing(run, marking)))

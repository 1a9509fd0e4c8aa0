"""Can it read this room?"""

import streamlit as st

from digitviz.ui import address, presenter, shelf, student
from digitviz.ui.page import open_page
from digitviz.ui.screen import say, show

from digitviz.classroom import rooms
from digitviz.errors import UserError
from digitviz.figures import room as figures
from digitviz.figures.markup import folded, notice
from digitviz.run import Run

EXPLAINED = folded(
    mathematics="A test score estimates how often a network is right on images drawn as its test images were. Its "
    "standard error, √(<i>s</i>(1 − <i>s</i>) / <i>n</i>), covers the luck of that draw, and no change of writers.",
    misreading="“The room's score is lower, so the test score was wrong.” Both are right, about different things. "
    "New writers, fingers and glass are a new distribution, and no standard error foretells that.",
)


def lobby(run: Run, problem: str = "") -> None:
    show("lobby", problem and notice(problem), figures.lobby(run))
    left, right = st.columns(2, border=True)
    with left:
        say(figures.FOR_LECTURERS)
        if room := st.session_state.get("presenting"):
            back = {"room": room.code, "key": room.key}
            st.button(f"Back to room {room.code}", on_click=address.update, args=[back])
        if st.button("Open a room", type="primary"):
            if shelf.is_own(run.name):
                raise UserError("Only you can see this network, so a room cannot use it. Choose another to open one.")
            room = rooms.create(run.name, run.data.classes)
            address.update({"net": run.name, "room": room.code, "key": room.key}, keep=False)
            st.rerun()
    with right, st.form("join", border=False):
        say(figures.FOR_STUDENTS)
        code = st.text_input("The room's code", max_chars=10)
        if st.form_submit_button("Join") and code.strip():
            address.update({"room": code.strip().upper()}, keep=False)
            st.rerun()
    say(EXPLAINED)


def holds_key(room: rooms.Room) -> bool:
    """The projector view has no key in its address, so it relies on this visitor's having shown it before."""
    if room.opens_with(st.query_params.get("key", "")):
        st.session_state.presenting = room
        return True
    presenting = st.session_state.get("presenting")
    return st.query_params.get("view") == "project" and presenting is not None and room.opens_with(presenting.key)


def classroom_page(run: Run) -> None:
    if "room" not in st.query_params:
        return lobby(run)
    try:
        room = rooms.find(st.query_params["room"])
    except UserError as error:
        return lobby(run, str(error))
    projecting = st.query_params.get("view") == "project"
    if holds_key(room):
        presenter.present(room, run, projecting)
        say(EXPLAINED)
    elif projecting:
        show(
            "locked", notice("To see the drawings again, press your browser's Back button: that address has your key.")
        )
        with st.columns([4, 7])[0]:
            presenter.invite(room)
    else:
        student.attend(room)
    return None


open_page(__file__, classroom_page, bare="room" in st.query_params and not {"key", "view"} & {*st.query_params})

"""Can it read this room?"""

import streamlit as st

from digitviz.ui import address, browser, controls, hall, visitors
from digitviz.ui.browser import show
from digitviz.ui.page import choose_network, masthead, open_bare, visitor_token

from digitviz.analysis.responses import score
from digitviz.analysis.strips import image_strip
from digitviz.classroom import figures, presenter, student
from digitviz.errors import UserError
from digitviz.figures.toolkit import widgets
from digitviz.figures.toolkit.markup import action, folded, notice
from digitviz.recipe import HANDWRITING
from digitviz.store import lectures, rooms

EXPLAINED = folded(
    mathematics="A test score estimates how often a network is right on images drawn as its test images were. Its "
    "standard error, √(<i>s</i>(1 − <i>s</i>) / <i>n</i>), covers the luck of that draw, and no change of writers.",
    misreading="“The room's score is lower, so the test score was wrong.” Both are right, about different things. "
    "New writers, fingers and glass are a new distribution, and no standard error foretells that.",
)


def lobby(problem: str = "") -> None:
    run = choose_network(__file__, HANDWRITING)

    def open_room() -> None:
        if visitors.own(run.name):
            raise UserError("Only you can see this network, so a room cannot use it. Choose another to open one.")
        room = rooms.create(run.name, run.data.classes, browser.request().tap)
        browser.go({"room": room.code, "key": room.key, "hall": room.code if address.text("lecture") else ""})

    show("lobby", figures.lobby(score(run), image_strip(run, run.recipe)))
    left, right = st.columns(2, border=True)
    with left, controls.row("lecturer") as row:
        row.add(figures.FOR_LECTURERS)
        row.button("Open a room", "open", open_room, main=True)
        for room in reversed(rooms.every()) if (keys := browser.request().keys) else ():
            back = {"room": room.code, "view": "present", "net": ""}
            row.add(room.opens_with(keys) and action(f"Back to room {room.code}", back))
    with right, controls.row("student") as row:
        row.add(figures.FOR_STUDENTS, widgets.box("The room's code", "room", address.text("room"), maxlength=10))
        row.add(action("Join", {"view": ""}), problem and notice(problem))
    show("lectures", figures.lectures([*lectures.files()]))
    show("explained", EXPLAINED)


def classroom_page() -> None:
    if not address.text("room"):
        return lobby()
    try:
        room = rooms.find(address.text("room"))
    except UserError as error:
        return lobby(str(error))
    if not (view := address.one_of("view", ["present", "project"], "")):
        return student.attend(room)

    visitor_token()
    if not room.opens_with(browser.request().keys):
        masthead(__file__, None, notice(figures.LOCKED))
        with st.columns([4, 7])[0]:
            return show("invitation", hall.invitation(room))
    masthead(__file__, presenter.network_menu(room))
    presenter.present(room, projecting=view == "project")
    return show("explained", EXPLAINED)


open_bare(__file__, classroom_page)

"""The presenter's screen in a classroom. Only a browser that holds the room's key gets here."""

from functools import partial

import streamlit as st

from digitviz.ui import address, answers, browser, catalog, controls, hall, reading
from digitviz.ui.browser import show

from digitviz.analysis import votes
from digitviz.analysis.scatter import scatter, usual_plane
from digitviz.analysis.wording import counted
from digitviz.classroom import figures, scoring, tuning_screen
from digitviz.classroom.student import network_of
from digitviz.errors import UserError
from digitviz.figures import lecture, mistakes
from digitviz.figures.toolkit import widgets
from digitviz.figures.toolkit.figure import to_csv
from digitviz.figures.toolkit.markup import Html, action, answering, note, notice, side_by_side, tag
from digitviz.relatives import title
from digitviz.run import Run
from digitviz.server import links
from digitviz.store import rooms
from digitviz.store.rooms import Room

PACE = 1  # seconds between looks at the room


def _readers(room: Room) -> list[Run]:
    """The networks that could answer the room."""
    return [run for run in catalog.shared_networks(network_of(room)) if run.data.classes == room.classes]


def network_menu(room: Room) -> Html:
    names = {room.network: room.network} | {run.name: title(run) for run in _readers(room)}

    def choose(name: str) -> None:
        if name in names:
            rooms.change(room, "network", name)

    browser.on("network", choose)
    return widgets.menu("Network", "do:network", dict(sorted(names.items())), room.network)


def present(room: Room, projecting: bool) -> None:
    if (run := network_of(room)) is None:
        raise UserError(f"The room's network, {room.network}, is no longer on this server. Choose another.")
    answers.give(run=run)
    drawings = scoring.Drawings(tuple(rooms.drawings(room)), room.centring)
    by_id = {str(drawing.id): drawing for drawing in drawings.items}
    if chosen := address.read("drawing", by_id.__getitem__, None):
        browser.on("remove", lambda _: rooms.remove(room, chosen))
        browser.on("remove visitor", lambda _: rooms.remove_visitor(room, chosen.visitor))
    wall = scoring.wall(run, drawings, address.pair("cell", len(room.classes)), address.read("upto", int, None), chosen)
    if not wall.following and str(wall.end) != address.text("upto"):
        browser.amend({"upto": wall.end})

    _settings(room, projecting)
    left, right = st.columns([4, 7])
    with left:
        show("invitation", hall.invitation(room))
        if not projecting:
            _housekeeping(room, run, len(drawings.items))
    with right:
        show("count", figures.summary(scoring.room_score(run, drawings)))
        show("wall", room.wall and figures.wall(wall))
    enlarged = None
    if chosen and room.wall and address.text("enlarge") == "1":
        read = scoring.reading(run, chosen, room.centring)
        enlarged = answering("enlarge", reading.drawing(run, read, f"Drawing {chosen.id}"), reading.details(run, read))
    show("drawing", enlarged)
    if drawings.items:
        scores = figures.scores([scoring.room_score(reader, drawings) for reader in _readers(room)])
        matrix = mistakes.matrix(scoring.confusion(run, drawings), "The room's confusion matrix")
        show("scores", side_by_side(scores, matrix))
        tuning_screen.section(room, run, drawings)
        show("landing", side_by_side(figures.landing(scatter(run, usual_plane(run)), scoring.plotted(run, drawings))))
    browser.look_again(PACE)


def _settings(room: Room, projecting: bool) -> None:
    for setting in ("centring", "wall", "paused"):
        browser.on(setting, partial(_switch, room, setting))
    label, view = ("Leave the projector view", "present") if projecting else ("Projector view", "project")
    with controls.row() as row:
        row.add(
            widgets.switch("Centring", "do:centring", room.centring, "Switch it off to see what the score owed to it."),
            widgets.switch("Show the wall", "do:wall", room.wall),
            widgets.switch("Pause the room", "do:paused", room.paused),
        )
        if not address.text("lecture"):
            row.add(action(label, {"view": view}))
        if not address.text("hall"):  # or else the bar has it
            row.add(action("Ask the hall", {"hall": room.code, "stage": "answer", **lecture.ASK}))
        if room.cue != rooms.DRAW:
            row.button("Ask for drawings", "draw", partial(rooms.change, room, "cue", rooms.DRAW), main=True)


def _switch(room: Room, setting: str, value: str) -> None:
    rooms.change(room, setting, value == "1")


def _housekeeping(room: Room, run: Run, count: int) -> None:
    def delete() -> None:
        rooms.delete(room)
        browser.go({})
        browser.say(f"Room {room.code} is deleted.")

    browser.on("host", lambda text: rooms.change(room, "host", links.parse_host(text)))
    with controls.row("housekeeping") as row:
        if links.is_local(st.context.url or ""):
            label = "This computer's address, if the link has the wrong one"
            row.add(widgets.box(label, "do:host", room.host, placeholder=links.own_host()))
        if removed := rooms.removed_visitors(room):
            row.button(
                f"Let {counted(len(removed), 'removed visitor')} back in", "readmit", partial(rooms.readmit, room)
            )
        with row.folded("Keep or delete") as keeping:
            key = tag("a.inline", "this link", href=f"?room={room.code}&key={room.key}", target="_blank")
            keeping.add(note("This browser keeps your key. To present from another, copy ", key, " to it."))
            keeping.add(note("Community Cloud's disk does not last, so download the drawings before you leave."))
            keeping.download(
                "Download the drawings (.npz)", f"room-{room.code}.npz", partial(scoring.as_npz, room, run.data)
            )
            keeping.download("Download the votes (.csv)", f"votes-{room.code}.csv", lambda: to_csv(votes.table(room)))
            with keeping.folded("Delete the room…") as deleting:
                deleting.add(
                    notice(
                        f"This deletes the room with its votes and {counted(count, 'drawing')}, and cannot be undone."
                    )
                )
                deleting.button("Delete it for good", "delete", delete)

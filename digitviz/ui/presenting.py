"""A lecture, laid over whichever page its step is on. The browser's half is web/lecture.js.

A step has up to three stages: its question, the hall's votes, and the answer, which is the page itself. The page is
drawn at every stage, behind any slide, and so it is ready at once and can say what the true answer is.
"""

from dataclasses import dataclass, replace
from typing import Any
from zlib import crc32

from digitviz.ui import address, browser, catalog, hall, polling
from digitviz.ui.browser import show

from digitviz.errors import UserError
from digitviz.figures import lecture as figures
from digitviz.figures import votes as vote_figures
from digitviz.figures.navigation import PAGES
from digitviz.figures.toolkit.markup import Html, do, href
from digitviz.keys import PRESENTING
from digitviz.recipe import HANDWRITING
from digitviz.store import lectures, polls, rooms
from digitviz.store.lectures import Lecture, Step
from digitviz.store.polls import Poll, Question
from digitviz.store.rooms import DRAW, WAIT, Room

STAGES, ASIDES = ("question", "votes", "answer"), ("ask", "question", "votes")


@dataclass
class Place:
    """Where the presenter stands."""

    stage: str
    room: Room | None
    aside: str = ""  # a question on the spot, which leaves the step as it stands
    joining: bool = False
    lecture: Lecture | None = None
    number: int = 1
    problem: str = ""

    @property
    def shown(self) -> str:
        return "join" if self.joining else self.aside or self.stage

    @property
    def step(self) -> Step | None:
        return self.lecture.steps[self.number - 1] if self.lecture else None

    def view_of(self, step: Step) -> dict[str, Any]:
        """A step in the Classroom shows the lecture's own room."""
        if step.page != "Classroom":
            return step.query
        return step.query | {"room": self.room.code, "view": "project"} if self.room else {}

    def stops(self, number: int) -> list[str]:
        """A step's addresses, one for each press."""
        assert self.lecture
        step = self.lecture.steps[number - 1]
        stages = {"question": step.question, "votes": step.vote and self.room, "answer": True}
        query = self.view_of(step) | {"lecture": self.lecture.name, "step": number}
        return [href(step.page or "", query | {"stage": stage}) for stage, has in stages.items() if has]

    @property
    def is_at_step(self) -> bool:
        """Whether the page is the step's own, as the file has it."""
        if self.step is None or self.step.page != browser.page():
            return False
        wanted = self.view_of(self.step)
        if (
            address.text("start") and "net" in wanted
        ):  # once Train has a result, that is `net`, and the file's is `start`
            wanted = wanted | {"net": address.text("net")}
        return all(address.text(key) == value for key, value in wanted.items())


def is_on() -> bool:
    return bool(address.text("lecture") or address.text("hall"))


def begin(room: Room | None) -> Place | None:
    """Before the page is drawn. None if the browser is sent elsewhere instead."""
    place = Place(address.one_of("stage", STAGES, ""), room)
    leading = place.stage or address.text("lecture")  # a phone's link has neither, even in the presenter's own browser
    if room and not (leading and room.opens_with(browser.request().keys)):
        return _follow(room)
    if room:
        place.aside, place.joining = address.one_of("aside", ASIDES, ""), bool(address.text("join"))
    if not (room and place.stage):
        browser.has_moved("")  # so that coming to the room, or to a stage, is a move
    if name := address.text("lecture"):
        try:
            place.lecture = lectures.load(name, [page.path for page in PAGES.values()])
        except UserError as error:
            place.problem = str(error)
            return place
        place.number = address.one_of("step", range(1, len(place.lecture.steps) + 1), 1)
        if not place.stage:
            browser.redirect(place.stops(place.number)[0])
            return None
    return place


def _follow(room: Room) -> Place | None:
    """A student who is trying a view goes back to the room when that asks something of them."""
    poll = polls.cued(room)
    if not address.text("room") and (room.cue == DRAW or (poll and not poll.revealed)):
        browser.redirect(href("Classroom", {"room": room.code}))
        return None
    hall.follow(room)
    return Place("following", room)


def finish(place: Place) -> None:
    """After the page is drawn."""
    if (room := place.room) and place.stage == "following":
        browser.amend({key: "" for key in ("stage", "lecture", "step", "join", "aside") if address.text(key)})
        is_new = "sent=" in room.cue and not room.cue.endswith(f"sent={address.text('sent')}")
        return show("lecture", not address.text("room") and figures.follower(room.code, room.cue if is_new else ""))
    slide = None
    try:
        if not place.problem:
            slide = _slide(place)
            _check(place)
    except UserError as error:
        place.problem = str(place.lecture.mistake(place.step.line, error) if place.lecture and place.step else error)
    if place.problem:  # the phones and the hidden page stay as they are, until the file is mended
        browser.look_again(polling.PACE)
    elif slide is None and place.shown != "answer":
        browser.amend(figures.NO_ASIDE if place.aside else {"stage": "answer"})
    return show("lecture", _bar(place), slide)


def _check(place: Place) -> None:
    """Only the page can tell whether the values in a step's address make sense."""
    if not (step := place.step) or not place.is_at_step:
        return
    if refused := [key for key in browser.refused() if key in step.query]:
        browser.keep(refused)
        raise UserError(f"{refused[0]}={step.query[refused[0]][:40]} makes no sense on this page.")


def _slide(place: Place) -> Html | None:
    room, step, asking = place.room, place.step, place.shown in ("question", "votes")
    if room:
        poll = _poll(place, room)
        position = [address.text("lecture") or browser.page(), *map(address.text, ("step", "stage", "aside", "poll"))]
        if browser.has_moved(" ".join(position)):
            room, poll = _lead(place, room, poll)
        if place.joining:
            browser.look_again(polling.PACE)
            return figures.slide(hall.invitation(room), vote_figures.phones(rooms.arrivals(room)))
        if place.aside == "ask":
            return polling.form(room)
        if poll and asking:
            return polling.slide(room, poll, place.shown, "aside" if place.aside else "stage")
    if step and step.question and asking and not place.aside:
        question = polling.question_of(step)[0] if place.is_at_step else Question(step.question)
        return figures.slide(vote_figures.asked(question), tools=polling.job_button())
    return None


def _poll(place: Place, room: Room) -> Poll | None:
    """The one that was asked on the spot, or else the step's, which opens when its question is first shown."""
    if place.aside in ("question", "votes"):
        return polls.find(room, address.text("poll"))
    if not (step := place.step) or not step.vote:
        return None
    poll = polls.named(room, polling.name_of(step))
    if place.is_at_step and (poll.truth is None if poll else place.stage != "answer"):
        question, truth = polling.question_of(step)
        poll = polls.ask(room, polling.name_of(step), question, truth)
        if poll.truth != truth:
            polls.mark(poll, truth)
            return replace(poll, truth=truth)
    return poll


def _lead(place: Place, room: Room, poll: Poll | None) -> tuple[Room, Poll | None]:
    """The phones follow a presenter's move. A second window that is merely drawn again has made none."""
    step, stage = place.step, place.aside or place.stage
    if stage == "ask":
        return room, poll
    if poll and stage != "question" and not poll.revealed:
        polls.reveal(poll)
    elif poll and stage == "question" and poll.revealed and not polls.counts(poll)[-1]:  # it was passed over
        polls.ask_again(poll)
    poll = poll and polls.find(room, str(poll.id))

    phones = step.settings.get("phones") if step else None
    if poll and stage != "answer":
        cue = WAIT if stage == "question" and poll.revealed else poll.cue
    elif phones == "draw" or (step.page if step else browser.page()) == "Classroom":
        cue = DRAW
    elif step and phones == "try" and stage == "answer":
        cue = _to_try(room, step.page or "", step.query)
    else:
        cue = poll.cue if poll else WAIT
    if cue != room.cue:
        rooms.change(room, "cue", cue)
    return replace(room, cue=cue), poll


def _to_try(room: Room, page: str, query: dict[str, str]) -> str:
    view = {key: text for key, text in query.items() if key not in (*PRESENTING, "focus")}
    return href(page, view | {"hall": room.code, "sent": crc32(href(page, view).encode())})


def _send_view(room: Room) -> None:
    rooms.change(room, "cue", DRAW if browser.page() == "Classroom" else _to_try(room, browser.page(), browser.query()))
    browser.say("The phones now have this view.")


def _open_room() -> None:
    room = rooms.create(HANDWRITING, catalog.shared(HANDWRITING).data.classes, browser.request().tap)
    rooms.change(room, "cue", WAIT)
    browser.go(browser.query() | {"hall": room.code, "key": room.key, "join": 1})


def _leave_room(room: Room) -> None:
    rooms.change(room, "cue", DRAW)
    browser.go(browser.query() | figures.NO_ASIDE | {"hall": "", "stage": "", "join": ""})


def _stops(place: Place) -> list[str]:
    """Where the arrow keys lead."""
    here = browser.query() | {"join": ""}
    if place.joining:
        return [href(browser.page(), here)]
    if place.aside:
        stages = [
            href(browser.page(), here | {"aside": stage}) for stage in ("question", "votes") if place.aside != "ask"
        ]
        return [*stages, href(browser.page(), here | figures.NO_ASIDE)]
    steps = place.lecture.steps if place.lecture else []
    return [stop for number in range(1, len(steps) + 1) for stop in place.stops(number)]


def _bar(place: Place) -> Html:
    lecture, room, step = place.lecture, place.room, place.step
    if room:
        browser.on("send view", lambda _: _send_view(room))
        browser.on("leave", lambda _: _leave_room(room))
        tools = figures.room_tools(room.code, place.shown == "answer")
    else:
        browser.on("open hall", lambda _: _open_room())
        keys = browser.request().keys
        tools = figures.way_in([each.code for each in (rooms.every() if keys else []) if each.opens_with(keys)])
    title = figures.place(place.number, len(lecture.steps), step.heading) if lecture and step else ""
    away = lecture and not place.is_at_step and figures.way_to(place.stops(place.number)[-1], "Back to the step")
    ended = figures.NO_ASIDE | {"lecture": "", "step": "", "stage": "answer" if room else "", "join": "", "focus": ""}
    close = (
        figures.close("End the lecture", ended)
        if address.text("lecture")
        else figures.close("Leave the room", do("leave"))
    )
    return figures.bar(title, away or None, tools, close, stops=_stops(place), problem=place.problem)

"""A lecture, laid over whichever page its step is on. The browser's half is web/lecture.js.

A step has up to three stages: its question, the hall's votes, and the answer, which is the page itself. The page is
drawn at every stage, behind any slide, and so it is ready at once and can say what the true answer is.
"""

from dataclasses import dataclass
from typing import Any

from digitviz.ui import address, browser, catalog, hall, polling
from digitviz.ui.browser import show

from digitviz.errors import UserError
from digitviz.figures import lecture as figures
from digitviz.figures import votes as vote_figures
from digitviz.figures.navigation import PAGES
from digitviz.figures.toolkit.markup import Html, href, tag
from digitviz.keys import PRESENTING
from digitviz.recipe import HANDWRITING
from digitviz.store import lectures, polls, rooms
from digitviz.store.lectures import Lecture, Step
from digitviz.store.polls import Poll
from digitviz.store.rooms import DRAW, WAIT, Room

STAGES = ("question", "votes", "answer", "ask", "join")


@dataclass
class Place:
    """Where the presenter stands."""

    stage: str
    room: Room | None
    lecture: Lecture | None = None
    number: int = 1
    problem: str = ""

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
    if name := address.text("lecture"):
        try:
            place.lecture = lectures.load(name, [page.path for page in PAGES.values()])
        except UserError as error:
            place.problem = str(error)
        else:
            place.number = address.one_of("step", range(1, len(place.lecture.steps) + 1), 1)
            if not place.stage:
                browser.redirect(place.stops(place.number)[0])
                return None
    return place


def _follow(room: Room) -> Place | None:
    """A student who is trying a view goes back to the room when that asks something of them."""
    poll = polls.cued(room)
    if browser.page() != "Classroom" and (room.cue == DRAW or (poll and not poll.revealed)):
        browser.redirect(href("Classroom", {"room": room.code}))
        return None
    hall.follow(room)
    return Place("following", room)


def finish(place: Place) -> None:
    """After the page is drawn."""
    if place.room and place.stage == "following":
        browser.amend({"stage": "", "lecture": "", "step": ""} if address.text("stage") else {})
        return show("lecture", not address.text("room") and figures.follower(place.room.code))
    slide = None
    try:
        slide = _slide(place)
        _check(place)
    except UserError as error:
        place.problem = str(place.lecture.mistake(place.step.line, error) if place.lecture and place.step else error)
    if slide is None and place.stage not in ("answer", ""):
        if place.problem:
            slide = figures.slide()  # so that a mistake in the file does not give the answer away
        else:
            browser.amend({"stage": "answer"})
    return show("lecture", _bar(place), slide)


def _check(place: Place) -> None:
    """Only the page can tell whether the values in a step's address make sense."""
    if not (step := place.step) or not place.is_at_step:
        return
    if refused := [key for key in browser.refused() if key in step.query]:
        browser.keep(refused)
        raise UserError(f"{refused[0]}={step.query[refused[0]][:40]} makes no sense on this page.")


def _slide(place: Place) -> Html | None:
    room, step, stage = place.room, place.step, place.stage
    asking = stage in ("question", "votes")
    if room is None:
        if step and step.question and asking and place.is_at_step:
            return figures.slide(vote_figures.asked(polling.question_of(step)[0]), tools=polling.job_button())
        return None

    poll = _poll(place, room)
    _lead(place, room, poll)
    if stage == "ask":
        return polling.form(room)
    if stage == "join":
        browser.look_again(polling.PACE)
        return figures.slide(hall.invitation(room), vote_figures.phones(rooms.arrivals(room)))
    if poll and asking:
        polling.listen(poll)
        poll = polls.find(room, str(poll.id)) or poll
        if stage == "question":
            return polling.question_slide(room, poll)
        return polling.votes_slide(room, poll, on_the_spot=bool(address.text("poll")))
    return (
        figures.slide(tag("h1", step.question), tools=polling.job_button())
        if step and step.question and asking
        else None
    )


def _poll(place: Place, room: Room) -> Poll | None:
    """The one that was asked on the spot, or else the step's, which opens when its question is first shown."""
    if address.text("poll"):
        return polls.find(room, address.text("poll"))
    if not (step := place.step) or not step.vote:
        return None
    poll = polls.named(room, polling.name_of(step))
    if place.is_at_step and place.stage in ("question", "votes"):
        question, truth = polling.question_of(step)
        poll = polls.ask(room, polling.name_of(step), question, truth)
        if poll.truth is None and truth is not None:
            polls.mark(poll, truth)
    return poll


def _lead(place: Place, room: Room, poll: Poll | None) -> None:
    """The phones follow when the presenter moves, and not when a second window is drawn again where it stood."""
    step, stage = place.step, place.stage
    browser.on("send view", lambda _: _send_view(room))
    position = f"{address.text('lecture') or browser.page()} {place.number} {poll and poll.id} {stage}"
    if not browser.has_moved(position) or position == room.position or stage in ("ask", "join"):
        return
    if poll and stage != "question" and not poll.revealed:
        polls.reveal(poll)
    phones = step.settings.get("phones") if step else None
    if poll and stage in ("question", "votes"):
        cue = poll.cue
    elif phones == "draw" or (step.page if step else browser.page()) == "Classroom":
        cue = DRAW
    elif step and phones == "try" and stage == "answer":
        cue = _to_try(room, step.page or "", step.query)
    else:
        cue = poll.cue if poll else WAIT
    rooms.cue(room, position, cue)


def _to_try(room: Room, page: str, query: dict[str, str]) -> str:
    return href(
        page, {key: text for key, text in query.items() if key not in (*PRESENTING, "focus")} | {"hall": room.code}
    )


def _send_view(room: Room) -> None:
    rooms.change(room, "cue", DRAW if browser.page() == "Classroom" else _to_try(room, browser.page(), browser.query()))
    browser.say("The phones now have this view.")


def _open_room() -> None:
    room = rooms.create(HANDWRITING, catalog.shared(HANDWRITING).data.classes, browser.request().tap)
    rooms.change(room, "cue", WAIT)
    browser.go(browser.query() | {"hall": room.code, "key": room.key, "stage": "join"})


def _bar(place: Place) -> Html:
    lecture, room, step = place.lecture, place.room, place.step
    if room:
        tools = figures.room_tools(room.code, place.stage == "answer")
    else:
        browser.on("open hall", lambda _: _open_room())
        keys = browser.request().keys
        tools = figures.way_in([each.code for each in (rooms.every() if keys else []) if each.opens_with(keys)])
    here = browser.query() | {"ask": "", "choices": ""}
    if address.text("poll") or not lecture:
        stages = ("question", "votes") if address.text("poll") else ()
        stops = [href(browser.page(), here | {"stage": stage}) for stage in stages]
        stops.append(href(browser.page(), here | {"stage": "answer", "poll": ""}))
    else:
        stops = [stop for number in range(1, len(lecture.steps) + 1) for stop in place.stops(number)]
    title = figures.place(place.number, len(lecture.steps), step.heading) if lecture and step else ""
    away = lecture and not place.is_at_step and figures.way_back(place.stops(place.number)[-1])
    leave = figures.leave("lecture", "answer" if room else "") if address.text("lecture") else figures.leave("hall")
    return figures.bar(title, away or None, tools, leave, stops=stops, problem=place.problem)

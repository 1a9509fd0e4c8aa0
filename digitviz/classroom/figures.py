"""A classroom: the invitation, the wall of drawings, and the scores on them."""

import json

import numpy as np

from digitviz.analysis.scatter import Scatter
from digitviz.analysis.statistics import Score
from digitviz.analysis.strips import ImageStrip
from digitviz.analysis.wording import counted, percent
from digitviz.cache import drawn
from digitviz.classroom.scoring import WALL, Plotted, RoomScore, Wall
from digitviz.datasets import DIGIT_NAMES
from digitviz.figures import embedding, gallery, lecture, strips
from digitviz.figures.toolkit import palette
from digitviz.figures.toolkit.charts import class_name, headline, with_interval
from digitviz.figures.toolkit.figure import Figure
from digitviz.figures.toolkit.markup import (
    Html,
    action,
    awaiting,
    button,
    card,
    do,
    join,
    lead,
    link,
    note,
    step,
    strong,
    table,
    tag,
)
from digitviz.ink import CANVAS
from digitviz.store.rooms import Drawing, Room

PRIVACY = note(
    "The room keeps your strokes, what you were asked to draw, when, and a random number from your browser that "
    "ties your drawings together. It keeps no name or address. The presenter can show and download the drawings."
)


@drawn
def _ink(strokes: str) -> Html:
    def path(points: list[list[int]]) -> str:
        return "M" + " ".join(f"{x} {y}" for x, y in [*points[:: len(points) // 40 + 1], points[-1]])

    return tag("svg.ink", tag("path", d="".join(map(path, json.loads(strokes)))), viewBox=f"0 0 {CANVAS} {CANVAS}")


def prompt(room: Room, label: int) -> Html:
    name = room.classes[label]
    words = f"Draw {'an' if name == '8' else 'a'} {name}" if room.classes == DIGIT_NAMES else f"Draw: {name}"
    return tag("h1.prompt", words, aria_live="polite")


def receipt(last: Drawing, answer: int | None, classes: tuple[str, ...], sent: int) -> Html:
    """What a student sees of the drawing they just sent. It has no answer if the room's network is gone."""
    words = None
    if answer is not None:
        mark, verb = ("✓", " Read as ") if answer == last.label else ("✗", " Misread as ")
        words = join(strong(mark), verb, class_name(classes, answer))
    count = note(f"{counted(sent, 'drawing')} sent")
    return tag("div.last", _ink(last.strokes), tag("div", lead(words), count), role="status")


def summary(found: RoomScore) -> Html:
    count = tag("p.count", counted(found.room.total, "drawing"))
    if not found.room.total:
        return count + awaiting(
            "Join the room, and draw what your phone asks for. Will the network read this room as well as it reads "
            "its test images?"
        )
    return count + lead(
        f"{found.title} reads ", headline(found.room), f", and {percent(found.test.share)} of its test images."
    )


@drawn
def wall(found: Wall) -> Figure:
    classes, cell = found.subject.classes, found.cell
    places = [tag("span.tile")] * WALL
    for place, (one, read) in found.places.items():
        places[place] = gallery.marked(_ink(one.strokes), classes, one.label, read, {"drawing": one.id})
    turns = [
        button("chip", {**step("upto", -WALL, found.end), "drawing": ""}, "Older", "Older"),
        button("chip", {**step("upto", WALL, found.end), "drawing": ""}, "Newer", "Newer"),
        button("chip", {"upto": "", "drawing": "", "cell": ""}, "Follow new drawings", "Follow new drawings"),
        note("New drawings take the places of the oldest." if found.following else "The wall is standing still."),
    ]
    name = f"{classes[cell[0]]} read as {classes[cell[1]]}" if cell else "The wall"
    current = {"cell": f"{cell[0]},{cell[1]}"} if cell else None
    tiles = tag("div.wall", gallery.tiles(places, "Drawings"), data_still="")
    return card(
        "wall",
        name,
        _moderation(found.chosen),
        tiles,
        tag("div.actions.hint", turns),
        about=found.subject.title,
        current=current,
    )


def _moderation(chosen: Drawing | None) -> Html:
    """What can be done with the chosen drawing. Nothing is enlarged unless the presenter asks for it."""
    intents = {"Remove it": do("remove"), "Remove its visitor": do("remove visitor"), "Enlarge it": {"enlarge": 1}}
    buttons = [action(label, intent, disabled=None if chosen else "") for label, intent in intents.items()]
    words = note(f"Drawing {chosen.id}" if chosen else "Tap a drawing.")
    return tag("div.actions.hint", buttons, words, data_current=chosen and f"drawing={chosen.id}")


def scores(found: list[RoomScore]) -> Figure:
    rows = [(each.title, with_interval(each.room), strong(percent(each.test.share))) for each in found]
    numbers = [(each.title, each.room.correct, each.room.total, each.test.correct, each.test.total) for each in found]
    return card(
        "room-scores",
        "Every network",
        table(("Network", "This room, with 95% interval", "Its test images"), rows),
        note("One person's drawings are alike, so the true intervals are somewhat wider than these."),
        rows=[("network", "right here", "drawings", "right on test", "test images"), *numbers],
    )


@drawn
def landing(scatter: Scatter, found: Plotted) -> Figure:
    groups = {palette.class_colour(label): found.labels == label for label in np.unique(found.labels).tolist()}
    return embedding.landing(scatter, "The room's drawings, ringed, among the test images", found.places, groups=groups)


FOR_LECTURERS = tag("p.line", strong("Lecturer. "), "You get a code to project, and the controls. It needs no account.")
FOR_STUDENTS = tag("p.line", strong("Student. "), "Scan the code on the screen, or type its letters here.")
LOCKED = (
    "This browser does not hold the room's key. In the one that opened the room, “Keep or delete” has a link that "
    "gives it. On the server, so does the command digitviz rooms."
)


def lobby(test: Score, samples: ImageStrip) -> Html:
    words = lead(
        "This network reads ",
        strong(percent(test.share)),
        " of its test images. A hall is full of new writers: let them draw on their phones, "
        "and their digits become the test set.",
    )
    return words + strips.images(samples, "Its test images")


def lectures(names: list[str]) -> Html:
    ways = [link("action", "", {"lecture": name, "step": 1, "stage": ""}, name) for name in names]
    return tag(
        "div.actions", tag("p", strong("Present a lecture. "), "One screen, a clicker, and the hall votes:"), ways
    )


def waiting(code: str) -> Html:
    return tag("h1.prompt", "Look at the screen") + note(f"You are in room {code}. Keep this page open.")


def to_try(address: str) -> Html:
    way = lecture.way_to(address, "Open this view")
    return tag("h1.prompt", "Try it yourself") + tag("div.wide-buttons", way)

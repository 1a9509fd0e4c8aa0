"""A classroom: the invitation, the wall of drawings, and the scores on them."""

import json

import numpy as np
import segno

from digitviz.analysis.drawing import as_input
from digitviz.analysis.reading import explain
from digitviz.analysis.responses import score
from digitviz.analysis.wording import counted, percent
from digitviz.cache import drawn
from digitviz.classroom.marking import Marking, image_of
from digitviz.classroom.rooms import Drawing, Room
from digitviz.datasets import DIGIT_NAMES
from digitviz.figures import embedding, gallery, mistakes, reading
from digitviz.figures.toolkit import palette
from digitviz.figures.toolkit.charts import class_name, headline, with_interval
from digitviz.figures.toolkit.markup import (
    Html,
    action,
    answering,
    button,
    card,
    do,
    join,
    lead,
    note,
    step,
    strong,
    table,
    tag,
)
from digitviz.figures.strips import samples
from digitviz.ink import CANVAS
from digitviz.relatives import title
from digitviz.run import Run

WALL = 60  # places on the wall
LANDED = 500  # the newest drawings that are placed on the scatter

PRIVACY = note(
    "The room keeps your strokes, what you were asked to draw, when, and a random number from your browser that "
    "ties your drawings together. It keeps no name or address. The presenter can show and download the drawings."
)


@drawn
def invitation(code: str, url: str) -> Html:
    qr = segno.make(url, error="m").svg_inline(omitsize=True, border=3, title=url)
    return tag(
        "div.card", tag("div.invitation", Html(qr), strong(code), tag("a.inline", url, href=url, target="_blank"))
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


def receipt(run: Run | None, last: Drawing, sent: int, centred: bool) -> Html:
    """What a student sees of the drawing they just sent."""
    words = None
    if run:
        answer = int(Marking([last], centred).answers(run)[0])
        name = class_name(run.data.classes, answer)
        words = (
            join(strong("✓"), " Read as ", name) if answer == last.label else join(strong("✗"), " Misread as ", name)
        )
    return tag(
        "div.last", _ink(last.strokes), tag("div", lead(words), note(f"{counted(sent, 'drawing')} sent")), role="status"
    )


@drawn
def summary(run: Run, marking: Marking) -> Html:
    count = tag("p.count", counted(len(marking.drawings), "drawing"))
    if not marking.drawings:
        return count + lead(
            "Scan the code, and draw what your phone asks for. Will the network read this room as well as it reads "
            "its test images?"
        )
    return count + lead(
        f"{title(run)} reads ", headline(marking.score(run)), f", and {percent(score(run).share)} of its test images."
    )


def _numbered(run: Run, marking: Marking, cell: tuple[int, int] | None) -> dict[int, tuple[Drawing, int]]:
    """The wall's drawings by their numbers, each with the class that it is read as."""
    pairs = list(zip(marking.drawings, marking.answers(run).tolist() if marking.drawings else [], strict=True))
    if cell:
        return dict(enumerate((one, read) for one, read in pairs if (one.label, read) == cell))
    return {one.number: (one, read) for one, read in pairs}


def wall_end(run: Run, marking: Marking, cell: tuple[int, int] | None, asked: str) -> int:
    """Older and Newer stop at the first drawing and at the last."""
    return min(max(int(asked), WALL), max(_numbered(run, marking, cell), default=-1) + 1)


@drawn
def wall(run: Run, marking: Marking, cell: tuple[int, int] | None, upto: int | None, chosen: Drawing | None) -> Html:
    """The newest drawings, or those before number `upto`: all of them, or the ones in one cell of the matrix.

    A drawing keeps its place until it gives way to the one that came WALL later. On the whole wall, a removed one
    leaves a gap.
    """
    classes, numbered = run.data.classes, _numbered(run, marking, cell)
    end = max(numbered, default=-1) + 1 if upto is None else upto
    places = [tag("span.tile")] * WALL
    for number, (one, read) in reversed(numbered.items()):  # so that the chosen one does not give way
        if end - WALL <= number < end or one == chosen:
            places[number % WALL] = gallery.marked(_ink(one.strokes), classes, one.label, read, {"drawing": one.id})
    turns = [
        button("chip", {**step("upto", -WALL, end), "drawing": ""}, "Older", "Older"),
        button("chip", {**step("upto", WALL, end), "drawing": ""}, "Newer", "Newer"),
        button("chip", {"upto": "", "drawing": "", "cell": ""}, "Follow new drawings", "Follow new drawings"),
        note("New drawings take the places of the oldest." if upto is None else "The wall is standing still."),
    ]
    name = f"{classes[cell[0]]} read as {classes[cell[1]]}" if cell else "The wall"
    current = {"cell": f"{cell[0]},{cell[1]}"} if cell else None
    tiles = tag("div.wall", gallery.tiles(places, "Drawings"), data_still="")
    return card(name, _moderation(chosen), tiles, tag("div.actions", turns), current=current)


def _moderation(chosen: Drawing | None) -> Html:
    """What can be done with the chosen drawing. Nothing is enlarged unless the presenter asks for it."""
    intents = {"Remove it": do("remove"), "Remove its visitor": do("remove visitor"), "Enlarge it": {"enlarge": 1}}
    buttons = [action(label, intent, disabled=None if chosen else "") for label, intent in intents.items()]
    words = note(f"Drawing {chosen.id}" if chosen else "Tap a drawing.")
    return tag("div.actions", buttons, words, data_current=chosen and f"drawing={chosen.id}")


def scores(runs: list[Run], marking: Marking) -> Html:
    found = [(title(run), marking.score(run), score(run)) for run in runs]
    rows = [(name, with_interval(here), strong(percent(test.share))) for name, here, test in found]
    numbers = [(name, here.correct, here.total, test.correct, test.total) for name, here, test in found]
    return card(
        "Every network",
        table(("Network", "This room, with 95% interval", "Its test images"), rows),
        note("One person's drawings are alike, so the true intervals are somewhat wider than these."),
        rows=[("network", "right here", "drawings", "right on test", "test images"), *numbers],
    )


@drawn
def matrix(run: Run, marking: Marking) -> Html:
    return mistakes.matrix("The room's confusion matrix", marking.confusion(run), run.data.classes, mistakes.Style())


@drawn
def landing(run: Run, marking: Marking) -> Html:
    places, labels = marking.places(run)[-LANDED:], marking.labels[-LANDED:]
    groups = {palette.class_colour(label): labels == label for label in np.unique(labels).tolist()}
    return embedding.landing(run, "The room's drawings, ringed, among the test images", places, groups=groups)


def one(run: Run, drawing: Drawing, centred: bool) -> Html:
    found = explain(run, as_input(image_of(run.data, drawing, centred), run.recipe), drawing.label)
    return answering("enlarge", reading.view(run, found, f"Drawing {drawing.id}"))


FOR_LECTURERS = tag("p.line", strong("Lecturer. "), "You get a code to project, and the controls. It needs no account.")
FOR_STUDENTS = tag("p.line", strong("Student. "), "Scan the code on the screen, or type its letters here.")
LOCKED = (
    "This browser does not hold the room's key. In the one that opened the room, “Keep or delete” has a link that "
    "gives it. On the server, so does the command digitviz rooms."
)


@drawn
def lobby(run: Run) -> Html:
    words = lead(
        "This network reads ",
        strong(percent(score(run).share)),
        " of its test images. A hall is full of new writers: let them draw on their phones, "
        "and their digits become the test set.",
    )
    return words + samples(run, run.recipe, "Its test images")

"""A classroom: the invitation, the wall of drawings, and the scores on them."""

import json

import numpy as np
import segno

from digitviz.analysis.reading import explain
from digitviz.analysis.report import counted
from digitviz.analysis.responses import score
from digitviz.classroom.marking import Marking, image_of
from digitviz.classroom.rooms import CANVAS, Drawing, Room
from digitviz.datasets import DIGIT_NAMES
from digitviz.experiments.drawing import as_input
from digitviz.experiments.relatives import title
from digitviz.figures import embedding, gallery, mistakes, palette, reading
from digitviz.figures.charts import class_name
from digitviz.figures.markup import Html, button, card, join, lead, note, strong, table, tag
from digitviz.figures.strips import samples
from digitviz.memo import drawn
from digitviz.run import Run

WALL = 60  # drawings shown at once
LANDED = 500  # the newest drawings that are placed on the scatter

PRIVACY = note(
    "The room keeps your strokes, what you were asked to draw, when, and a random number that ties your drawings "
    "together. It keeps no name or address. The presenter can show and download the drawings."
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


def receipt(run: Run | None, last: Drawing, sent: int) -> Html:
    """What a student sees of the drawing they just sent."""
    words = None
    if run:
        answer = int(Marking([last]).answers(run)[0])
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
        f"{title(run)} reads ", strong(marking.score(run)), f" of them, and {score(run).share:.1%} of its test images."
    )


@drawn
def wall(run: Run, marking: Marking, cell: tuple[int, ...], page: int) -> Html:
    """The newest drawings first: all of them, or those in one cell of the matrix."""
    classes, answers = run.data.classes, marking.answers(run).tolist()
    pairs = [
        (one, read) for one, read in zip(marking.drawings, answers, strict=True) if cell in ((), (one.label, read))
    ]
    shown = pairs[::-1][page * WALL :][:WALL]
    tiles = [gallery.marked(_ink(one.strokes), classes, one.label, read, {"drawing": one.id}) for one, read in shown]
    turns = [
        page > 0 and button("chip", {"part": page - 1}, "Newer", "Newer"),
        len(pairs) > (page + 1) * WALL and button("chip", {"part": page + 1}, "Older", "Older"),
        bool(cell) and button("chip", {"cell": "", "part": ""}, "Show all", "Show all"),
    ]
    name = f"{classes[cell[0]]} read as {classes[cell[1]]}" if cell else "The wall"
    current = {"cell": f"{cell[0]},{cell[1]}"} if cell else None
    return card(name, gallery.tiles(tiles, "Drawings"), tag("div.actions", turns), current=current)


def scores(runs: list[Run], marking: Marking) -> Html:
    found = [(title(run), marking.score(run), score(run)) for run in runs]
    rows = [
        (name, *(join(strong(f"{each.share:.1%}"), tag("small", f" ± {100 * each.error:.1f}")) for each in both))
        for name, *both in found
    ]
    numbers = [(name, here.correct, here.total, test.correct, test.total) for name, here, test in found]
    return card(
        "Every network, with standard errors",
        table(("Network", "This room", "Its test images"), rows),
        note("One person's drawings are alike, so the room's true error is somewhat larger than this."),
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
    return reading.view(run, found, f"Drawing {drawing.id}", {"drawing": drawing.id})


FOR_LECTURERS = join(tag("h3", "Lecturer"), "You get a code to project, and the controls. It needs no account.")
FOR_STUDENTS = join(tag("h3", "Student"), "Scan the code on the screen, or type its letters here.")


@drawn
def lobby(run: Run) -> Html:
    words = lead(
        "This network reads ",
        strong(f"{score(run).share:.1%}"),
        " of its test images. A hall is full of new writers: let them draw on their phones, "
        "and their digits become the test set.",
    )
    return words + samples(run, run.recipe, "Its test images")

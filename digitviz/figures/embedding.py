"""The PCA scatter, and what is read off it."""

from dataclasses import dataclass

import numpy as np

from digitviz.analysis.gallery import Gallery
from digitviz.analysis.scatter import Overlap, Scatter, Selection, Trace
from digitviz.analysis.wording import percent
from digitviz.cache import drawn
from digitviz.figures import gallery
from digitviz.figures.toolkit.charts import Axis, Bar, Plot, bars, class_name
from digitviz.figures.toolkit.figure import Figure
from digitviz.figures.toolkit.markup import Html, button, card, hint, join, lead, link, note, strong, tag, toggle
from digitviz.figures.toolkit.palette import ACCENT, SECOND, class_colour
from digitviz.figures.toolkit.pixels import picture

ROUNDS = 4  # the classes take turns at being drawn, so that the last does not bury the others


@dataclass(frozen=True)
class Marks:
    classes: tuple[int, ...] = ()  # those picked out; none means all
    mistakes: bool = False


@drawn
def summary(found: Scatter, solid: bool = False) -> Html:
    embedding, plane = found.embedding, found.plane
    shares = embedding.variance[[0, 1, 2] if solid else sorted({plane.x, plane.y})]
    what = {"pixels": "its pixels", "output": "its scores"}.get(plane.layer, f"what {plane.layer} makes of it")
    return lead(
        f"{len(found.points):,} test images, each placed by {what}{found.subject.circumstances}. The picture keeps ",
        strong(f"{percent(min(shares.sum(dtype=float).round(6), 1))} of the variance"),
        f" of {embedding.dimensions:,} dimensions ({' + '.join(f'{share:.3f}' for share in shares)}).",
        embedding.averaged and " To get so few, neighbouring places were first averaged.",
    )


def _plot(found: Scatter) -> Plot:
    variance, axes = found.embedding.variance, (found.plane.x, found.plane.y)
    titles = [f"Component {axis + 1}: {variance[axis]:.1%} of the variance" for axis in axes]
    return Plot(*map(Axis, titles, found.low.tolist(), found.high.tolist()))


@drawn
def _label_places(found: Scatter) -> dict[int, np.ndarray]:
    """The middle of each class, with neighbours eased apart until all can be read."""
    labels = np.unique(found.labels).tolist()
    places = np.array([np.median(found.points[found.labels == label], axis=0) for label in labels])
    room = (found.high[1] - found.low[1]) * np.array([0.06 + 0.025 * max(map(len, found.subject.classes)), 0.085])
    for _ in range(20):
        apart = (places[:, None] - places) / room
        distance = np.linalg.norm(apart, axis=2, keepdims=True).clip(1e-6)
        places = places + 0.3 * room * (apart / distance * (1 - distance).clip(0)).sum(1)
    return dict(zip(labels, places, strict=True))


@drawn
def _dots_and_pins(found: Scatter, marks: Marks, images: Gallery | None, faint: bool = False) -> tuple[Html, Html]:
    plot, points, labels, among = _plot(found), found.points, found.labels, found.among(marks.classes)
    size, present = 7 if len(points) < 2000 else 3.5, np.unique(labels[among]).tolist()
    dots = [plot.dots(points[~among], "var(--line)", size)]
    for turn in range(ROUNDS):
        dots += [plot.dots(points[labels == label][turn::ROUNDS], class_colour(label), size) for label in present]
    drawing = [tag("g", dots, opacity=0.3 if faint or images or marks.mistakes else 0.85)]
    if marks.mistakes:
        wrong = among & ~found.right
        drawing.append(plot.dots(points[wrong], "var(--text)", size + 6))
        drawing += [plot.dots(points[wrong & (labels == label)], class_colour(label), size + 2) for label in present]
    pins = []
    for index, image in zip(images.indices, images.examples.images, strict=True) if images else ():
        mark = tag("span.thumb", picture(image), style=f"--c:{class_colour(labels[index])}")
        pins.append(plot.pin(*points[index], mark))
    pins += [plot.pin(*_label_places(found)[label], class_name(found.subject.classes, label)) for label in present]
    return join(drawing), join(pins)


def chips(classes: tuple[str, ...], marks: Marks) -> Html:
    def chip(label: int, name: str) -> Html:
        words, pressed = class_name(classes, label), str(label in marks.classes).lower()
        return button("chip", toggle("classes", label), f"Pick out {name}", words, aria_pressed=pressed)

    every = button("chip", {"classes": ""}, "Show every class", "All")
    return tag("div.actions", [chip(*pair) for pair in enumerate(classes)], every)


def scatter(found: Scatter, marks: Marks, trace: Trace = (), images: Gallery | None = None) -> Figure:
    """Its numbers are too many to send with it: see `points`."""
    (drawing, pins), circumstances = _dots_and_pins(found, marks, images), found.subject.circumstances
    corners = " ".join(f"{x},{y}" for x, y in trace * (2 if len(trace) == 1 else 1))
    outline = trace and tag("polygon.lasso.hint" if len(trace) > 2 else "polyline.tap.hint", points=corners)
    ringed = f"Ringed points are its mistakes{circumstances}." if marks.mistakes else ""
    return card(
        f"{found.plane.layer}{circumstances}",
        _plot(found).draw([drawing, outline], pins, "scatter", data_lasso="pick", role="img", aria_label="PCA scatter"),
        chips(found.subject.classes, marks),
        note(hint("Tap the picture, or draw round some points (with a finger, start sideways). "), ringed),
        about=f"{found.subject.title}, principal components of the test images",
    )


def landing(
    found: Scatter, title: str, places: np.ndarray, pin: Html | None = None, groups: dict[str, np.ndarray] | None = None
) -> Figure:
    """New images among the test images: one as a pin, or many as ringed dots, in groups by colour."""
    plot, (drawing, pins) = _plot(found), _dots_and_pins(found, Marks(), None, faint=True)
    inside = places.clip(found.low, found.high)
    if groups:
        drawing += plot.dots(inside, "var(--text)", 13)
        drawing += join(plot.dots(inside[members], colour, 9) for colour, members in groups.items())
    figure = plot.draw(drawing, [pins, pin and plot.pin(*inside[0], pin)], "scatter")
    return card(title, figure, about=found.subject.title, rows=[("component 1", "component 2"), *places.tolist()])


@drawn
def selection(found: Selection) -> Figure:
    misread, images = f"{found.misread:,} misread{found.subject.circumstances}", gallery.paged(found.gallery)
    if not found.trace:
        way = note(hint("Tap the picture to see the images there instead."))
        return card(misread, images, way, about=found.subject.title)
    where = "in the lasso" if len(found.trace) > 2 else "nearest the tap"
    title = f"{found.gallery.total:,} {where}, {misread}"
    return card(title, images, about=found.subject.title, current={"pick": "made"})


@drawn
def pair(found: Overlap) -> Figure:
    first, second, total, subject = found.first, found.second, found.total, found.subject
    if first == second or not total:
        return Figure(note("Choose two different classes that have test images."))
    counts = [("Overlap here", found.mixed, SECOND), ("Really confused", found.confused, ACCENT)]
    rows = [Bar(name, count, f"{count:,} of {total:,}", colour) for name, count, colour in counts]
    cell = {"net": subject.network, "cell": f"{first},{second}"}
    return card(
        [class_name(subject.classes, first), " against ", class_name(subject.classes, second), subject.circumstances],
        bars(rows, most=max(total / 2, found.mixed, found.confused)),
        note(
            "Overlap counts images whose nearest neighbour in the picture, among these two classes, is of the other. ",
            "Confused counts those that the network reads as the other. ",
            hint(link("inline", "Mistakes", cell, "See the trained network's.")),
        ),
        about=subject.title,
        rows=[("measure", "images", "out of"), *((name, count, total) for name, count, _ in counts)],
    )


def points(found: Scatter) -> list[tuple]:
    places, classes = found.embedding.points, found.subject.classes
    header = ("image", "class", *(f"component {axis + 1}" for axis in range(places.shape[1])))
    return [header, *((index, classes[found.labels[index]], *row) for index, row in enumerate(places.tolist()))]

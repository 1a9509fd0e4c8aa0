"""The scatter as a still picture, and what is read off it."""

from dataclasses import dataclass

import numpy as np

from digitviz.analysis.gallery import Gallery
from digitviz.analysis.layer_neighbours import LayerNeighbours
from digitviz.analysis.scatter import Overlap, Scatter, Selection, Trace
from digitviz.analysis.tsne import NEIGHBOURS, Tsne
from digitviz.analysis.wording import counted, percent
from digitviz.cache import drawn
from digitviz.figures import gallery
from digitviz.figures.toolkit.charts import Axis, Bar, Plot, bars, class_name
from digitviz.figures.toolkit.figure import Figure
from digitviz.figures.toolkit.markup import Html, button, card, hint, join, lead, link, note, strong, tag, toggle
from digitviz.figures.toolkit.palette import ACCENT, SECOND, class_colour
from digitviz.figures.toolkit.pixels import picture

ROUNDS = 4  # the classes take turns at being drawn, so that the last does not bury the others
WHOLE = ((0, 0), (1000, 1000))
TSNE_CAVEAT = "t-SNE shows who is near whom. A cluster's size, and the gaps between clusters, mean little. "


@dataclass(frozen=True)
class Marks:
    classes: tuple[int, ...] = ()  # those picked out; none means all
    mistakes: bool = False
    zoom: Trace = WHOLE  # the corners of the part that is shown


@drawn
def summary(found: Scatter) -> Html:
    embedding, plane, count = found.embedding, found.plane, len(found.points)
    what = {"pixels": "pixels", "output": "scores"}.get(plane.layer, f"{plane.layer} sees them")
    images = f"{count:,} test images" if count == found.total else f"{count:,} of the {found.total:,} test images"
    opening = f"{images}, as {what}{found.subject.circumstances}. "
    if not np.ptp(embedding.points, axis=0).any():
        return lead(opening, "They all fall on ", strong("one point"), ".")
    opening += "The picture keeps "
    averaged = embedding.averaged and " The layer's maps were first averaged down."
    if isinstance(embedding, Tsne):
        kept = strong(f"{percent(embedding.kept, 0)} of their {min(NEIGHBOURS, count - 1)} nearest neighbours")
        return lead(opening, kept, f" (PCA: {percent(embedding.kept_by_pca, 0)}).", averaged)
    shares = embedding.variance[sorted(set(plane.axes))]
    return lead(
        opening,
        strong(f"{percent(min(shares.sum(dtype=float).round(6), 1))} of the variance"),
        f" of {counted(embedding.dimensions, 'dimension')} ({' + '.join(f'{share:.3f}' for share in shares)}).",
        averaged,
    )


def dot_size(found: Scatter) -> float:
    return 7 if len(found.points) < 1000 else 5 if len(found.points) <= 2000 else 3.5


def _plot(found: Scatter, zoom: Trace = WHOLE) -> Plot:
    (left, top), (right, bottom) = found.places(zoom).tolist()
    if isinstance(found.embedding, Tsne):
        return Plot(Axis("t-SNE 1", left, right, "bare"), Axis("t-SNE 2", bottom, top, "bare"))  # numbers would mislead
    variance, axes = found.embedding.variance, (found.plane.x, found.plane.y)
    across, up = (f"Component {axis + 1}: {variance[axis]:.1%} of the variance" for axis in axes)
    return Plot(Axis(across, left, right), Axis(up, bottom, top))


def _in_sight(plot: Plot, points: np.ndarray) -> np.ndarray:
    x, y = points.T
    return (plot.x.low <= x) & (x <= plot.x.high) & (plot.y.low <= y) & (y <= plot.y.high)


@drawn
def middles(found: Scatter) -> dict[int, np.ndarray]:
    return {label: np.median(found.points[found.labels == label], axis=0) for label in np.unique(found.labels).tolist()}


@drawn
def _label_places(found: Scatter, height: float) -> dict[int, np.ndarray]:
    """The middle of each class, with neighbours eased apart until all can be read in a plot of this height."""
    places = np.array(list(middles(found).values()))[:, :2]
    room = height * np.array([0.06 + 0.025 * max(map(len, found.subject.classes)), 0.085])
    for _ in range(20):
        apart = (places[:, None] - places) / room
        distance = np.linalg.norm(apart, axis=2, keepdims=True).clip(1e-6)
        places = places + 0.3 * room * (apart / distance * (1 - distance).clip(0)).sum(1)
    return dict(zip(middles(found), places, strict=True))


@drawn
def _dots_and_pins(found: Scatter, marks: Marks, images: Gallery | None, faint: bool = False) -> tuple[Html, Html]:
    plot, size = _plot(found, marks.zoom), dot_size(found)
    seen = _in_sight(plot, found.points[:, :2])
    points, labels, among = found.points[seen, :2], found.labels[seen], found.among(marks.classes)[seen]
    present = np.unique(labels[among]).tolist()
    dots = [plot.dots(points[~among], "var(--line)", size)]
    for turn in range(ROUNDS):
        dots += [plot.dots(points[labels == label][turn::ROUNDS], class_colour(label), size) for label in present]
    drawing = [tag("g", dots, opacity=0.3 if faint or images or marks.mistakes else 0.85)]
    if marks.mistakes:
        wrong = among & ~found.right[seen]
        drawing.append(plot.dots(points[wrong], "var(--text)", size + 6))
        drawing += [plot.dots(points[wrong & (labels == label)], class_colour(label), size + 2) for label in present]
    thumbs = []
    for index, image in zip(images.indices, images.examples.images, strict=True) if images else ():
        row = np.searchsorted(found.indices, index)
        mark = tag("span.thumb", picture(image), style=f"--c:{class_colour(found.labels[row])}")
        thumbs.append(plot.pin(*found.points[row, :2], mark))
    places = _label_places(found, plot.y.high - plot.y.low)
    named = [label for label in present if _in_sight(plot, middles(found)[label][:2])]
    names = [plot.pin(*places[label], class_name(found.subject.classes, label)) for label in named]
    return join(drawing), join(tag("div.thumbs", thumbs), tag("div.names", names))


def _spokes(found: Scatter, plot: Plot, near: LayerNeighbours) -> Html:
    """A line from an image to each of its neighbours."""
    rows = np.flatnonzero(np.isin(found.indices, near.gallery.indices) & _in_sight(plot, found.points[:, :2]))
    hub = found.points[rows[found.indices[rows] == near.gallery.indices[0]], :2]
    ends = found.points[rows, :2]
    return tag(
        "g.spokes",
        [plot.line([x0, x1], [y0, y1], "var(--text)", "thin") for x0, y0 in hub for x1, y1 in ends],
        plot.dots(ends, "var(--text)", 11),
        plot.dots(hub, "var(--text)", 19),
        [plot.dots([end], class_colour(label), 7) for end, label in zip(ends, found.labels[rows], strict=True)],
        opacity=1,
    )


def chips(classes: tuple[str, ...], marks: Marks) -> Html:
    def chip(label: int, name: str) -> Html:
        words, pressed = class_name(classes, label), str(label in marks.classes).lower()
        return button("chip", toggle("classes", label), f"Pick out {name}", words, aria_pressed=pressed)

    every = button("chip", {"classes": ""}, "Show every class", "All")
    return tag("div.actions", [chip(*pair) for pair in enumerate(classes)], every)


def scatter(
    found: Scatter,
    marks: Marks,
    lasso: Trace = (),
    images: Gallery | None = None,
    near: LayerNeighbours | None = None,
    scene: Html | None = None,
    tools: Html | None = None,
) -> Figure:
    """`scene` and `tools` are from interactive.py. Its numbers are too many to send with it: see `points`."""
    plot, circumstances = _plot(found, marks.zoom), found.subject.circumstances
    drawing, pins = _dots_and_pins(found, marks, images, near is not None)
    (left, top), (right, bottom) = marks.zoom
    corners = (f"{1000 * (x - left) / (right - left):.0f},{1000 * (y - top) / (bottom - top):.0f}" for x, y in lasso)
    over = [near and _spokes(found, plot, near), bool(lasso) and tag("polygon.lasso.hint", points=" ".join(corners))]
    is_tsne = isinstance(found.embedding, Tsne)
    method = "t-SNE" if is_tsne else "principal components"
    area = {"data_lasso": "pick", "data_zoom": f"{left},{top},{right},{bottom}", "aria_label": f"Scatter by {method}"}
    how = "Tap a point, or drag to turn. " if found.plane.solid else "Tap a point, or draw round some. "
    return card(
        "embedding",
        f"{found.plane.layer}{circumstances}",
        tools,
        plot.draw([drawing, over], [pins, scene], "scatter", role="img", **area),
        chips(found.subject.classes, marks),
        note(
            TSNE_CAVEAT if is_tsne else hint(how, tag("span.for-fingers", "With a finger, start sideways. ")),
            marks.mistakes and f"Ringed points are its mistakes{circumstances}.",
        ),
        about=f"{found.subject.title}, {method} of the test images",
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
    return card(
        "landing", title, figure, about=found.subject.title, rows=[("component 1", "component 2"), *places.tolist()]
    )


_CLEAR = button("chip.clear", {"pick": "", "point": ""}, "Choose nothing", "Clear")


@drawn
def selection(found: Selection) -> Figure:
    misread, images = f"{found.misread:,} misread{found.subject.circumstances}", gallery.paged(found.gallery)
    if not found.lasso:
        return card("selection", misread, images, about=found.subject.title)
    title = f"{found.gallery.total:,} in the lasso, {misread}"
    return card("selection", title, images, _CLEAR, about=found.subject.title, current={"pick": "made"})


@drawn
def neighbours(found: LayerNeighbours) -> Figure:
    shown, subject = found.gallery, found.gallery.subject
    labels, count = shown.examples.labels.tolist(), len(shown.indices) - 1
    each = zip(shown.indices, labels, shown.answers, found.distances.tolist(), strict=True)
    rows = [(index, subject.classes[label], subject.classes[read], far) for index, label, read, far in each]
    return card(
        "neighbours",
        f"Test image {shown.indices[0]} and its neighbours in {found.layer}{subject.circumstances}",
        tag("div.neighbours", gallery.test_images(shown)),
        note(
            f"The nearest {count} of {found.among:,}, in the layer's {counted(found.dimensions, 'dimension')}. ",
            f"Of its class: {labels[1:].count(labels[0])}. ",
            "It is not in this picture."
            if found.near_in_picture is None
            else f"Also among its nearest {count} in the picture: {found.near_in_picture}.",
        ),
        _CLEAR,
        about=subject.title,
        rows=[("image", "written", "read", "distance"), *rows],
        current={"pick": "made", "point": "made"},
    )


@drawn
def pair(found: Overlap) -> Figure:
    first, second, total, subject = found.first, found.second, found.total, found.subject
    if first == second or not total:
        return Figure(note("Choose two different classes that have test images."))
    counts = [("Overlap here", found.mixed, SECOND), ("Really confused", found.confused, ACCENT)]
    rows = [Bar(name, count, f"{count:,} of {total:,}", colour) for name, count, colour in counts]
    cell = {"net": subject.network, "cell": f"{first},{second}"}
    return card(
        "overlap",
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
    name = "t-SNE" if isinstance(found.embedding, Tsne) else "component"
    header = ("image", "class", *(f"{name} {axis + 1}" for axis in range(places.shape[1])))
    each = zip(found.indices.tolist(), found.labels, places.tolist(), strict=True)
    return [header, *((index, classes[label], *row) for index, label, row in each)]

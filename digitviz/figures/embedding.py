"""The PCA scatter, and what is read off it."""

from dataclasses import dataclass

import numpy as np

from digitviz.analysis.embedding import MOST_FEATURES, PIXELS, Plane, embed, overlap, picked, usual_layer
from digitviz.analysis.mistakes import confusion
from digitviz.analysis.report import circumstances
from digitviz.analysis.responses import right
from digitviz.analysis.wording import percent
from digitviz.cache import drawn, measured
from digitviz.figures import gallery
from digitviz.figures.toolkit import palette
from digitviz.figures.toolkit.charts import Axis, Bar, Plot, bars, class_name
from digitviz.figures.toolkit.figure import to_csv
from digitviz.figures.toolkit.markup import Html, button, card, join, lead, link, note, strong, tag, toggle
from digitviz.figures.mistakes import usual_cell
from digitviz.figures.toolkit.pixels import picture
from digitviz.run import Run

ASPECT = 10 / 7  # of the plot's area; the stylesheet says the same
COATS = 4  # the classes are painted in several coats, so that the last does not bury the others

Trace = tuple[tuple[int, int], ...]  # a tap or a lasso, in thousandths of the plot from its top left


@dataclass(frozen=True)
class Marks:
    classes: tuple[int, ...] = ()  # those picked out; none means all
    mistakes: bool = False
    images: bool = False

    def among(self, run: Run) -> np.ndarray:
        return np.isin(run.test.labels, self.classes or range(len(run.data.classes)))


def usual_plane(run: Run) -> Plane:
    return Plane(usual_layer(run))


def usual_pair(run: Run, marks: Marks) -> tuple[int, ...]:
    """The two classes that are picked out, or else the two that are most often confused."""
    return marks.classes if len(marks.classes) == 2 else usual_cell(run, otherwise=(0, 1))


@measured
def _plot(run: Run, plane: Plane) -> Plot:
    """Both axes on one scale, so that a distance is the same whichever way it points."""
    points, variance = plane.points(run), embed(run, plane.layer).variance
    middle = (points.min(0) + points.max(0)) / 2
    reach = np.array([ASPECT, 1]) * (0.53 * (np.ptp(points, axis=0) / [ASPECT, 1]).max() or 1)
    titles = [f"Component {axis + 1}: {variance[axis]:.1%} of the variance" for axis in (plane.x, plane.y)]
    return Plot(*map(Axis, titles, (middle - reach).tolist(), (middle + reach).tolist()))


@drawn
def _label_places(run: Run, plane: Plane) -> dict[int, np.ndarray]:
    """The middle of each class, with neighbours eased apart until all can be read."""
    plot, points, labels = _plot(run, plane), plane.points(run), np.unique(run.test.labels).tolist()
    places = np.array([np.median(points[run.test.labels == label], axis=0) for label in labels])
    room = (plot.y.high - plot.y.low) * np.array([0.06 + 0.025 * max(map(len, run.data.classes)), 0.085])
    for _ in range(20):
        apart = (places[:, None] - places) / room
        distance = np.linalg.norm(apart, axis=2, keepdims=True).clip(1e-6)
        places = places + 0.3 * room * (apart / distance * (1 - distance).clip(0)).sum(1)
    return dict(zip(labels, places, strict=True))


@drawn
def summary(run: Run, plane: Plane, solid: bool) -> Html:
    found = embed(run, plane.layer)
    shares = found.variance[[0, 1, 2] if solid else sorted({plane.x, plane.y})]
    what = (
        "its pixels"
        if plane.layer == PIXELS
        else "its scores"
        if plane.layer == "output"
        else f"what {plane.layer} makes of it"
    )
    return lead(
        f"{len(found.points):,} test images, each placed by {what}{circumstances(run)}. The picture keeps ",
        strong(f"{percent(min(shares.sum(dtype=float).round(6), 1))} of the variance"),
        f" of {found.dimensions:,} dimensions ({' + '.join(f'{share:.3f}' for share in shares)}).",
        found.averaged and f" The layer's maps were first averaged down to at most {MOST_FEATURES:,} numbers.",
    )


@drawn
def _cloud(run: Run, plane: Plane, marks: Marks, faint: bool = False) -> tuple[Html, Html]:
    """The dots, and what is pinned over them."""
    plot, points, labels, among = _plot(run, plane), plane.points(run), run.test.labels, marks.among(run)
    size = 7 if len(points) < 2000 else 3.5
    dots = [plot.dots(points[~among], "var(--line)", size)]
    present = np.unique(labels[among]).tolist()
    for coat in range(COATS):
        dots += [
            plot.dots(points[labels == label][coat::COATS], palette.class_colour(label), size) for label in present
        ]
    drawing = tag("g", dots, opacity=0.3 if faint or marks.images or marks.mistakes else 0.85)
    pins = []
    if marks.images:  # the first in each square of a grid, so that few overlap
        squares = plot.x.place(points[among, 0]) // 56 * 100 + plot.y.place(points[among, 1]) // 80
        for index in np.flatnonzero(among)[np.unique(squares, return_index=True)[1]]:
            frame = f"--c:{palette.class_colour(labels[index])}"
            pins.append(plot.pin(*points[index], tag("span.thumb", picture(run.test[[index]].images[0]), style=frame)))
    if marks.mistakes:
        wrong = among & ~right(run)
        rings = plot.dots(points[wrong], "var(--text)", size + 6)
        drawing += rings + join(
            plot.dots(points[wrong & (labels == label)], palette.class_colour(label), size + 2) for label in present
        )
    pins += [plot.pin(*_label_places(run, plane)[label], class_name(run.data.classes, label)) for label in present]
    return drawing, join(pins)


def chips(run: Run, marks: Marks) -> Html:
    def chip(label: int, name: str) -> Html:
        words, pressed = class_name(run.data.classes, label), str(label in marks.classes).lower()
        return button("chip", toggle("classes", label), f"Pick out {name}", words, aria_pressed=pressed)

    every = button("chip", {"classes": ""}, "Show every class", "All")
    return tag("div.actions", [chip(*pair) for pair in enumerate(run.data.classes)], every)


def scatter(run: Run, plane: Plane, marks: Marks, trace: Trace) -> Html:
    drawing, pins = _cloud(run, plane, marks)
    corners = " ".join(f"{x},{y}" for x, y in trace * (2 if len(trace) == 1 else 1))
    outline = bool(trace) and tag("polygon.lasso" if len(trace) > 2 else "polyline.tap", points=corners)
    plot = _plot(run, plane).draw(
        join(drawing, outline), pins, "scatter", data_lasso="pick", role="img", aria_label="PCA scatter"
    )
    ringed = f" Ringed points are its mistakes{circumstances(run)}." if marks.mistakes else ""
    return card(
        f"{plane.layer}{circumstances(run)}",
        plot,
        chips(run, marks),
        note(f"Tap the picture, or draw round some points (with a finger, start sideways).{ringed}"),
    )


def landing(
    run: Run, title: str, places: np.ndarray, pin: Html | None = None, groups: dict[str, np.ndarray] | None = None
) -> Html:
    """New images on the usual scatter: one as a pin, or many as ringed dots, in groups by colour."""
    plane = usual_plane(run)
    plot, (drawing, pins) = _plot(run, plane), _cloud(run, plane, Marks(), faint=True)
    inside = places.clip([plot.x.low, plot.y.low], [plot.x.high, plot.y.high])
    if groups:
        drawing += plot.dots(inside, "var(--text)", 13)
        drawing += join(plot.dots(inside[members], colour, 9) for colour, members in groups.items())
    figure = plot.draw(drawing, join(pins, pin and plot.pin(*inside[0], pin)), "scatter")
    return card(title, figure, rows=[("component 1", "component 2"), *places.tolist()])


@drawn
def selection(run: Run, plane: Plane, marks: Marks, trace: Trace, page: int) -> Html:
    among, plot = marks.among(run), _plot(run, plane)
    if not trace:
        wrong = np.flatnonzero(among & ~right(run))
        return card(
            f"{len(wrong):,} misread{circumstances(run)}",
            gallery.paged(run, wrong, page),
            note("Tap the picture to see the images there instead."),
        )
    x, y = np.array(trace).T / 1000
    corners = np.column_stack(
        [plot.x.low + x * (plot.x.high - plot.x.low), plot.y.high - y * (plot.y.high - plot.y.low)]
    )
    chosen = picked(plane.points(run), corners, among)
    wrong = ~right(run)[chosen]
    misread_first = chosen[np.argsort(~wrong, kind="stable")]
    title = f"{len(chosen):,} {'in the lasso' if len(trace) > 2 else 'nearest the tap'}, {wrong.sum():,} misread"
    return card(title + circumstances(run), gallery.paged(run, misread_first, page), current={"pick": "made"})


@drawn
def pair(run: Run, plane: Plane, first: int, second: int) -> Html:
    mixed, total = overlap(run, plane, first, second)
    if first == second or not total:
        return note("Choose two different classes that have test images.")
    counts, classes = confusion(run).counts, run.data.classes
    confused = int(counts[first, second] + counts[second, first])
    found = {"Overlap here": mixed, "Really confused": confused}
    colours = (palette.SECOND, palette.ACCENT)
    rows = [
        Bar(name, count, f"{count:,} of {total:,}", colour)
        for (name, count), colour in zip(found.items(), colours, strict=True)
    ]
    return card(
        join(class_name(classes, first), " against ", class_name(classes, second), circumstances(run)),
        bars(rows, most=max(total / 2, mixed, confused)),
        note(
            "Overlap counts images whose nearest neighbour in the picture, among these two classes, is of the other. ",
            "Confused counts those that the network reads as the other. ",
            link("inline", "Mistakes", {"net": run.name, "cell": f"{first},{second}"}, "See the trained network's."),
        ),
        rows=[("measure", "images", "out of"), *((*row, total) for row in found.items())],
    )


def points_csv(run: Run, plane: Plane) -> str:
    points = embed(run, plane.layer).points
    header = ("image", "class", *(f"component {axis + 1}" for axis in range(points.shape[1])))
    return to_csv(
        [
            header,
            *((index, run.data.classes[run.test.labels[index]], *row) for index, row in enumerate(points.tolist())),
        ]
    )

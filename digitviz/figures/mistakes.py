"""The confusion matrix, and two networks compared."""

from dataclasses import dataclass

import numpy as np

from digitviz.analysis.gallery import Gallery
from digitviz.analysis.mistakes import Comparison, Confusion
from digitviz.analysis.statistics import Score
from digitviz.analysis.wording import counted, percent
from digitviz.cache import drawn
from digitviz.figures import gallery
from digitviz.figures.toolkit.charts import bars, class_name, headline, long_names, score_bar
from digitviz.figures.toolkit.figure import Figure
from digitviz.figures.toolkit.markup import Html, button, card, hint, lead, note, side_by_side, tag
from digitviz.figures.toolkit.palette import class_colour


@dataclass(frozen=True)
class Style:
    shares: bool = False  # of each row, instead of counts
    diagonal: bool = True

    def values(self, found: Confusion) -> np.ndarray:
        return found.row_shares if self.shares else found.counts


PLAIN = Style()


@drawn
def matrix(found: Confusion, heading: str, style: Style = PLAIN, beside: Confusion | None = None) -> Figure:
    """A click on a cell chooses it. The colours are on one scale with those of the matrix `beside` it."""
    classes = found.classes
    both = np.array([style.values(found), style.values(beside or found)])
    counts, values, diagonal = found.counts.tolist(), both[0], np.eye(len(classes), dtype=bool)
    # Right and wrong answers each have their own depth of colour, or the mistakes would all look blank.
    depths = np.sqrt(values / np.where(diagonal, both[:, diagonal].max() or 1, both[:, ~diagonal].max() or 1))

    def cell(written: int, read: int) -> Html:
        count, same = counts[written][read], written == read
        name = f"{classes[written]} read as {classes[read]}: {count:,}"
        text = percent(values[written, read]).removesuffix("%").replace("100.0", "100") if style.shares else f"{count}"
        shown = count > 0 and (style.diagonal or not same)
        intent = {"cell": f"{written},{read}"}
        tint = f"--depth:{depths[written, read] if shown else 0:.2f}"
        return button("right" if same else "miss", intent, name, shown and text, aria_label=name, style=tint)

    labels = range(len(classes))
    top = [tag("span"), [tag("span.top", class_name(classes, read)) for read in labels]]
    body = [
        (tag("span.side", class_name(classes, written)), [cell(written, read) for read in labels]) for written in labels
    ]
    long = long_names(classes)
    cells = tag(f"div.matrix{long}", top, body, style=f"--across:{len(classes)}", role="group", aria_label=heading)
    rows = [(name, *row) for name, row in zip(classes, values.tolist(), strict=True)]
    return card(
        "confusion",
        heading + found.subject.circumstances,
        tag("div.plot", tag("span.x-title.above", "Read as"), tag("span.y-title", "Written as"), cells),
        style.shares and note("Each number is a percentage of its row."),
        about=found.subject.title,
        rows=[("written \\ read", *classes), *rows],
    )


@drawn
def summary(found: Confusion) -> Html:
    mistakes, when = counted(found.score.wrong, "mistake"), found.subject.circumstances
    return lead("It reads ", headline(found.score), f"{when} and makes {mistakes}. {found.verdict(most=5)}")


@drawn
def cell(found: Gallery, written: int, read: int, key: str = "page", reader: str = "") -> Figure:
    """`reader` names the network, where a page shows more than one."""
    classes, about, when = found.subject.classes, found.subject.title, found.subject.circumstances
    names = class_name(classes, written), " read as ", class_name(classes, read), reader and f" by {reader}"
    images = (
        gallery.paged(found, key) if found.total else note("There are none. ", hint("Choose a cell with a number."))
    )
    return card(
        "cell",
        [names, f"{when}: {counted(found.total, 'image')}"],
        images,
        about=about,
        current={"cell": f"{written},{read}"},
    )


@drawn
def recall(found: Confusion) -> Figure:
    meaning = "Of the images written as a class, the share read as it, with its 95% interval."
    return _by_class("Recall", meaning, found, found.recall)


@drawn
def precision(found: Confusion) -> Figure:
    meaning = "Of the images read as a class, the share written as it."
    return _by_class("Precision", meaning, found, found.precision)


def _by_class(heading: str, meaning: str, found: Confusion, scores: list[Score]) -> Figure:
    classes = found.classes
    rows = [score_bar(class_name(classes, label), each, class_colour(label)) for label, each in enumerate(scores)]
    numbers = [(name, each.correct, each.total) for name, each in zip(classes, scores, strict=True)]
    header = ("class", "right", "out of")
    title = heading + found.subject.circumstances
    return card(
        heading.lower(),
        title,
        bars(rows, most=1),
        note(meaning),
        about=found.subject.title,
        rows=[header, *numbers],
    )


@drawn
def verdict(found: Comparison) -> Html:
    (ours, theirs), (first, second) = found.titles, [headline(each.score) for each in found.confusions]
    return lead(f"{ours} reads ", first, f" and {theirs} reads ", second, f". {found.verdict}")


def versus(found: Comparison, style: Style) -> Html:
    first, second = found.confusions
    ours, theirs = first.subject.title, second.subject.title
    return side_by_side(matrix(first, ours, style, beside=second), matrix(second, theirs, style, beside=first))


def numbers(found: Comparison, style: Style) -> list[tuple]:
    """Both matrices, one under the other."""
    rows = [
        (each.subject.full_title, name, *row)
        for each in found.confusions
        for name, row in zip(each.classes, style.values(each).tolist(), strict=True)
    ]
    return [("network", "written \\ read", *found.confusions[0].classes), *rows]


@drawn
def differences(found: Comparison, fixed: Gallery, broken: Gallery) -> Html:
    ours, theirs = found.titles
    fixes = note(f"It reads these correctly. They are marked as {theirs} misreads them.")
    breaks = note(f"It misreads these, and {theirs} does not.")
    return side_by_side(
        card("fixed", f"{ours} fixes {fixed.total:,}", gallery.paged(fixed, "fixed_page"), fixes),
        card("broken", f"{ours} breaks {broken.total:,}", gallery.paged(broken, "broken_page"), breaks),
    )

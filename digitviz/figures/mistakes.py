"""The confusion matrix, and two networks compared."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from digitviz.analysis.mistakes import Confusion, compare, confusion, images_in_cell
from digitviz.analysis.report import describe_mistakes
from digitviz.analysis.responses import score
from digitviz.analysis.wording import counted, percent
from digitviz.cache import drawn
from digitviz.figures import gallery
from digitviz.figures.toolkit import palette
from digitviz.figures.toolkit.charts import bars, class_name, headline, long_names, score_bar
from digitviz.figures.toolkit.markup import Html, button, card, join, lead, note, side_by_side, tag
from digitviz.relatives import title
from digitviz.run import Run


@dataclass(frozen=True)
class Style:
    shares: bool = False  # of each row, instead of counts
    diagonal: bool = True


@drawn
def usual_cell(run: Run, otherwise: tuple[int, int] = (0, 0)) -> tuple[int, int]:
    """The commonest mistake."""
    return next(((written, read) for written, read, _ in confusion(run).commonest(1)), otherwise)


@drawn
def first_in(run: Run, written: int, read: int) -> int | None:
    return next(iter(images_in_cell(run, written, read).tolist()), None)


def matrix(
    heading: str, found: Confusion, classes: Sequence[str], style: Style, beside: Confusion | None = None
) -> Html:
    """A click on a cell chooses it. The colours are on one scale with those of the matrix `beside` it."""
    both = np.array([each.row_shares if style.shares else each.counts for each in (found, beside or found)])
    counts, values, diagonal = found.counts.tolist(), both[0], np.eye(len(classes), dtype=bool)
    # Right and wrong answers each have their own depth of colour, or the mistakes would all look blank.
    depths = np.sqrt(values / np.where(diagonal, both[:, diagonal].max() or 1, both[:, ~diagonal].max() or 1))

    def cell(written: int, read: int) -> Html:
        count, same = counts[written][read], written == read
        name = f"{classes[written]} read as {classes[read]}: {count:,}"
        text = percent(values[written, read]).removesuffix("%").replace("100.0", "100") if style.shares else f"{count}"
        shown = count > 0 and (style.diagonal or not same)
        intent = {"cell": f"{written},{read}"}
        tint = f"--depth:{depths[written, read] * shown:.2f}"
        return button("right" if same else "miss", intent, name, shown and text, aria_label=name, style=tint)

    labels = range(len(classes))
    top = [tag("span"), [tag("span.top", class_name(classes, read)) for read in labels]]
    body = [
        (tag("span.side", class_name(classes, written)), [cell(written, read) for read in labels]) for written in labels
    ]
    long = long_names(classes)
    cells = tag(f"div.matrix{long}", top, body, style=f"--across:{len(classes)}", role="group", aria_label=heading)
    return card(
        heading,
        tag("div.plot", tag("span.x-title.above", "Read as"), tag("span.y-title", "Written as"), cells),
        style.shares and note("Each number is a percentage of its row."),
        rows=[
            ("written \\ read", *classes),
            *((name, *row) for name, row in zip(classes, values.tolist(), strict=True)),
        ],
    )


@drawn
def summary(run: Run) -> Html:
    result = score(run)
    return lead(
        "It reads ", headline(result), f" and makes {counted(result.wrong, 'mistake')}. {describe_mistakes(run, 5)}"
    )


@drawn
def of_run(run: Run, style: Style) -> Html:
    return matrix("Confusion matrix", confusion(run), run.data.classes, style)


@drawn
def cell(run: Run, written: int, read: int, page: int, key: str = "page", reader: str = "") -> Html:
    """`reader` names the network, where a page shows more than one."""
    indices, classes = images_in_cell(run, written, read), run.data.classes
    names = class_name(classes, written), " read as ", class_name(classes, read), reader and f" by {reader}"
    images = gallery.paged(run, indices, page, key) if len(indices) else note("None. Choose a cell with a number.")
    return card(join(names, f": {counted(len(indices), 'image')}"), images, current={"cell": f"{written},{read}"})


@drawn
def per_class(run: Run) -> Html:
    found, classes = confusion(run), run.data.classes

    def chart(heading: str, meaning: str, measure: str) -> Html:
        scores = [getattr(found, measure)(label) for label in range(len(classes))]
        rows = [
            score_bar(class_name(classes, label), each, palette.class_colour(label))
            for label, each in enumerate(scores)
        ]
        numbers = [(name, each.correct, each.total) for name, each in zip(classes, scores, strict=True)]
        return card(heading, bars(rows, most=1), note(meaning), rows=[("class", "right", "out of"), *numbers])

    return side_by_side(
        chart(
            "Recall",
            "Of the images written as a class, the share read as it, with its 95% interval.",
            "recall",
        ),
        chart("Precision", "Of the images read as a class, the share written as it.", "precision"),
    )


@drawn
def verdict(run: Run, other: Run) -> Html:
    ours, theirs = title(run), title(other)
    scores = f"{ours} reads ", headline(score(run)), f" and {theirs} reads ", headline(score(other))
    return lead(scores, ". ", compare(run, other).difference.verdict(ours, theirs))


@drawn
def versus(run: Run, other: Run, style: Style) -> Html:
    return side_by_side(
        matrix(title(one), confusion(one), run.data.classes, style, beside=confusion(beside))
        for one, beside in ((run, other), (other, run))
    )


@drawn
def differences(run: Run, other: Run, fixed_page: int, broken_page: int) -> Html:
    found, ours, theirs = compare(run, other), title(run), title(other)
    return side_by_side(
        card(
            f"{ours} fixes {len(found.fixed):,}",
            gallery.paged(other, found.fixed, fixed_page, "fixed_page"),
            note(f"It reads these correctly. They are marked as {theirs} misreads them."),
        ),
        card(
            f"{ours} breaks {len(found.broken):,}",
            gallery.paged(run, found.broken, broken_page, "broken_page"),
            note(f"It misreads these, and {theirs} does not."),
        ),
    )

"""How well a network reads the test images."""

from collections.abc import Iterable

import numpy as np

from digitviz.analysis import gallery, mistakes
from digitviz.analysis.subject import subject
from digitviz.errors import UserError
from digitviz.figures import gallery as gallery_figures
from digitviz.figures import mistakes as mistake_figures
from digitviz.figures.toolkit.figure import Figure
from digitviz.figures.toolkit.markup import join
from digitviz.playground import shift
from digitviz.playground.figures import shift as shift_figures
from digitviz.plot.arguments import current, indices, through_time
from digitviz.run import Run

MOST_IMAGES = 256


def confusion(run: Run, *, shares: bool = False, diagonal: bool = True) -> Figure:
    """The confusion matrix of the test images: counts, or `shares` of each row."""

    def draw(then: Run) -> Figure:
        found = mistakes.confusion(then)
        matrix = mistake_figures.matrix(found, "Confusion matrix", mistake_figures.Style(shares, diagonal))
        return Figure(join(matrix, mistake_figures.summary(found)), matrix.rows)

    return through_time(current(run), draw)


def comparison(first: Run, second: Run, *, shares: bool = False, diagonal: bool = True) -> Figure:
    """Two networks' confusion matrices on one scale, and whether the gap between them is more than chance."""
    first, second = current(first), current(second)
    if first.data.classes != second.data.classes or not np.array_equal(first.test.labels, second.test.labels):
        raise UserError(
            f"A comparison needs the same test images in the same order, but the labels of {first.data.name} and "
            f"{second.data.name} differ."
        )
    if (name := subject(first).title) == subject(second).title and first.circumstances == second.circumstances:
        first, second = first.renamed(f"{name} (first)"), second.renamed(f"{name} (second)")
    found, style = mistakes.compare(first, second), mistake_figures.Style(shares, diagonal)
    shown = join(mistake_figures.versus(found, style), mistake_figures.verdict(found))
    return Figure(shown, mistake_figures.numbers(found, style))


def shift_map(run: Run) -> Figure:
    """The share of the test images that is read correctly after every shift of up to four pixels."""
    return shift_figures.offsets(shift.shift_map(current(run), 0, 0, 0))


def images(run: Run, numbers: Iterable[int] | None = None) -> Figure:
    """Test images as the network gets them, and how it reads them: by default some of each class."""
    run = current(run)
    chosen = (
        gallery.samples(run.data) if numbers is None else np.array(indices("An image", numbers, len(run.test)), int)
    )
    if len(chosen) > MOST_IMAGES:
        raise UserError(f"At most {MOST_IMAGES} images can be shown at once, not {len(chosen):,}.")
    return gallery_figures.readings(gallery.gallery(run, chosen, size=MOST_IMAGES))

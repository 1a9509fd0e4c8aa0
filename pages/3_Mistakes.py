"""Where does it go wrong, and why?"""

import streamlit as st

from digitviz.ui import address, answers, catalog, controls, reading, trust
from digitviz.ui.browser import show
from digitviz.ui.page import network_in, open_page

from digitviz.analysis.mistakes import cell_gallery, compare, confusion, first_in_cell, fixes, usual_cell
from digitviz.figures import mistakes
from digitviz.figures.toolkit.figure import Figure
from digitviz.figures.toolkit.markup import folded, heading, side_by_side
from digitviz.relatives import title
from digitviz.run import Run

EXPLAINED = folded(
    mathematics="Recall is a diagonal cell over its row, and precision is that cell over its column. To compare two "
    "networks, give each image +1 if only the first reads it correctly, −1 if only the second does, and 0 otherwise. "
    "The mean is the gap, and the standard deviation over √<i>n</i> is its paired standard error.",
    misreading="“Their error bars overlap, so the two networks are as good as each other.” Both face the same images "
    "and mostly fail on the same ones. Only the images on which they differ are evidence: use the paired error.",
)


def confusion_view(run: Run) -> None:
    summary = st.container()
    rivals = {other.name: other for other in catalog.on_same_data(run, network_in("versus")) if other.name != run.name}
    with controls.row() as row:
        names = {"": "no other network"} | {name: title(other) for name, other in rivals.items()}
        rival = rivals.get(row.menu("Compare with", "versus", names))
        run = row.epoch(run)  # the rival stays as it was kept: its epochs are another training's
        style = mistakes.Style(
            row.switch("Shares of each row", "shares"),
            row.switch("Diagonal", "diagonal", True, "The images that are read correctly."),
        )
    found = confusion(run)
    answers.give(share=found.score.share)
    with summary:
        show("summary", mistakes.verdict(compare(run, rival)) if rival else mistakes.summary(found))
    cell = address.pair("cell", len(run.data.classes)) or usual_cell(run)
    image = address.index("image", len(run.test), first_in_cell(run, *cell))

    def cell_of(reader: Run, key: str) -> Figure:
        return mistakes.cell(cell_gallery(reader, *cell, page(key)), *cell, key, title(reader) if rival else "")

    if rival:
        show("versus", mistakes.versus(compare(run, rival), style))
        show("cells", side_by_side(cell_of(run, "page"), cell_of(rival, "versus_page")))
        fixed, broken = fixes(run, rival, page("fixed_page")), fixes(rival, run, page("broken_page"))
        show("differences", mistakes.differences(compare(run, rival), fixed, broken))
        reading.test_image(run, image, title(run))
        reading.test_image(rival, image, title(rival), "versus_node")
    else:
        left, right = st.columns([5, 7])
        with left:
            show("matrix", mistakes.matrix(found, "Confusion matrix", style))
        with right:
            show("cell", cell_of(run, "page"))
        reading.test_image(run, image)
    by_class = side_by_side(mistakes.recall(found), mistakes.precision(found))
    show("classes", heading(f"{title(run)}{run.circumstances}, class by class"), by_class, EXPLAINED)


def page(key: str) -> int:
    """Of a gallery."""
    return address.read(key, int, 0)


VIEWS = {
    "confusion": ("What does it confuse?", confusion_view),
    "trust": ("Can you trust 99%?", trust.trust_view),
}

open_page(__file__, controls.views(VIEWS))

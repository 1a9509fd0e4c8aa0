"""Where does it go wrong, and why?"""

import streamlit as st

from digitviz.ui import address, controls, shelf
from digitviz.ui.page import network_in, open_page
from digitviz.ui.screen import say, show

from digitviz.experiments.relatives import title
from digitviz.figures import mistakes, reading
from digitviz.figures.markup import folded, heading
from digitviz.run import Run

EXPLAINED = folded(
    mathematics="Recall is a diagonal cell over its row, and precision is that cell over its column. To compare two "
    "networks, give each image +1 if only the first reads it correctly, −1 if only the second does, and 0 otherwise. "
    "The mean is the gap, and the standard deviation over √<i>n</i> is its paired standard error.",
    misreading="“Their error bars overlap, so the two networks are as good as each other.” Both face the same images "
    "and mostly fail on the same ones. Only the images on which they differ are evidence: use the paired error.",
)


def mistakes_page(run: Run) -> None:
    say(mistakes.summary(run))
    with controls.row():
        shares = controls.toggle("Shares of each row", "shares")
        diagonal = controls.toggle("Diagonal", "diagonal", True, help="The images that are read correctly.")
        rivals = {
            other.name: title(other) for other in shelf.on_same_data(run, network_in("versus")) if other is not run
        }
        versus = controls.menu(
            "Compare with", "versus", {"": "Compare with…", **rivals}, width=250, label_visibility="collapsed"
        )
    style = mistakes.Style(shares, diagonal)
    cell = address.indices("cell", len(run.data.classes), length=2) or mistakes.usual_cell(run)
    image = address.index("image", len(run.test), mistakes.first_in(run, *cell))

    if versus:
        show("versus", mistakes.versus(run, shelf.network(versus), style), mistakes.cell(run, *cell))
        show("reading", image is not None and reading.test_image(run, image))
    else:
        left, right = st.columns([5, 6])
        with left:
            show("matrix", mistakes.of_run(run, style))
        with right:
            show("cell", mistakes.cell(run, *cell), image is not None and reading.test_image(run, image))
    show("classes", heading("Class by class"), mistakes.per_class(run), EXPLAINED)


open_page(__file__, mistakes_page)

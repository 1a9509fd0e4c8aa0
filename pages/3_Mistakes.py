"""Where does it go wrong, and why?"""

import streamlit as st

from digitviz.ui import address, catalog, controls
from digitviz.ui.browser import show
from digitviz.ui.page import network_in, open_page

from digitviz.figures import mistakes, reading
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


def mistakes_page(run: Run) -> None:
    summary = st.container()
    rivals = {other.name: other for other in catalog.on_same_data(run, network_in("versus")) if other.name != run.name}
    with controls.row() as row:
        names = {"": "no other network"} | {name: title(other) for name, other in rivals.items()}
        rival = rivals.get(row.menu("Compare with", "versus", names))
        style = mistakes.Style(
            row.switch("Shares of each row", "shares"),
            row.switch("Diagonal", "diagonal", True, "The images that are read correctly."),
        )
    with summary:
        show("summary", mistakes.verdict(run, rival) if rival else mistakes.summary(run))
    written, read = address.pair("cell", len(run.data.classes)) or mistakes.usual_cell(run)
    image = address.index("image", len(run.test), mistakes.first_in(run, written, read))

    if rival:
        readers = {"page": run, "versus_page": rival}
        cells = [mistakes.cell(each, written, read, page(key), key, title(each)) for key, each in readers.items()]
        show("versus", mistakes.versus(run, rival, style))
        show("cells", side_by_side(cells))
        show("differences", mistakes.differences(run, rival, page("fixed_page"), page("broken_page")))
        show("readings", image is not None and [reading.test_image(each, image, title(each)) for each in (run, rival)])
    else:
        left, right = st.columns([5, 6])
        with left:
            show("matrix", mistakes.of_run(run, style))
        with right:
            show("cell", mistakes.cell(run, written, read, page("page")))
            show("reading", image is not None and reading.test_image(run, image))
    show("classes", heading(f"{title(run)}, class by class"), mistakes.per_class(run), EXPLAINED)


def page(key: str) -> int:
    """Of a gallery."""
    return address.read(key, int, 0)


open_page(__file__, mistakes_page)

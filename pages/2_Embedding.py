"""How does the network sort the images?"""

import streamlit as st

from digitviz.ui import address, controls, reading
from digitviz.ui.browser import show
from digitviz.ui.page import open_page

from digitviz.analysis.embedding import COMPONENTS, layers_of, usual_layer
from digitviz.analysis.scatter import Plane, overlap, scatter, selection, spread_images, usual_pair
from digitviz.figures import embedding as figures
from digitviz.figures.solid import solid_scatter
from digitviz.figures.toolkit.figure import to_csv
from digitviz.figures.toolkit.markup import folded
from digitviz.run import Run

EXPLAINED = folded(
    mathematics="A layer gives each image a list of numbers. Principal component analysis centres these lists and "
    "finds the directions in which they vary most: the eigenvectors of their covariance matrix. Each eigenvalue, "
    "over the sum of them all, is the share of the variance that its direction keeps.",
    misreading="“These two classes overlap, so the network confuses them.” The picture is a shadow of a space with "
    "many more dimensions, and classes that overlap in it can lie far apart there. The confusion matrix decides.",
)
AXES = {axis: f"Component {axis}" for axis in range(1, COMPONENTS + 1)}


def embedding_page(run: Run) -> None:
    classes = dict(enumerate(run.data.classes))
    summary = st.container()
    left, right = st.columns([6, 5])
    with right, controls.row() as row:
        layer = row.menu("Layer", "layer", {name: name for name in layers_of(run)}, usual_layer(run))
        run = row.epoch(run)
        mistakes, images = row.switch("Mark mistakes", "mistakes"), row.switch("Images as marks", "images")
        with row.folded("Axes") as axes:
            plane = Plane(layer, axes.menu("Across", "x", AXES, 1) - 1, axes.menu("Up", "y", AXES, 2) - 1)
            solid = axes.switch("3-D: the first three components", "solid")
    marks = figures.Marks(address.indices("classes", len(classes)), mistakes)
    trace, found = address.pairs("pick", 1001), scatter(run, plane)
    with summary:
        show("summary", figures.summary(found, solid))

    with left:
        if solid:
            show("scatter", figures.chips(run.data.classes, marks))
            st.plotly_chart(solid_scatter(found, marks), config={"displaylogo": False})
        else:
            pictured = spread_images(run, plane, marks.classes) if images else None
            show("scatter", figures.scatter(found, marks, trace, pictured))
    with right:
        show("selection", figures.selection(selection(run, plane, marks.classes, trace, address.read("page", int, 0))))
        with controls.row("classes") as row:
            first, second = usual_pair(run.at(run.kept), marks.classes)
            first, second = row.menu("Compare", "first", classes, first), row.menu("with", "second", classes, second)
        show("pair", figures.pair(overlap(run, plane, first, second)))
    reading.test_image(run, address.index("image", len(run.test), None))
    show("explained", EXPLAINED)
    with controls.row("download") as row:
        row.download("Download the points", "points.csv", lambda: to_csv(figures.points(found)))


open_page(__file__, embedding_page)

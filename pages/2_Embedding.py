"""How does the network sort the images?"""

import streamlit as st

from digitviz.ui import address, controls
from digitviz.ui.browser import show
from digitviz.ui.page import open_page

from digitviz.analysis.embedding import COMPONENTS, Plane, layers_of, usual_layer
from digitviz.figures import embedding, reading
from digitviz.figures.toolkit.markup import folded
from digitviz.figures.solid import solid_scatter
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
        run = run.at(row.slider("Epoch", "epoch", run.epochs, run.kept))
        mistakes, images = row.switch("Mark mistakes", "mistakes"), row.switch("Images as marks", "images")
        with row.folded("Axes") as axes:
            plane = Plane(layer, axes.menu("Across", "x", AXES, 1) - 1, axes.menu("Up", "y", AXES, 2) - 1)
            solid = axes.switch("3-D: the first three components", "solid")
    marks = embedding.Marks(address.indices("classes", len(classes)), mistakes, images)
    trace = address.pairs("pick", 1001)
    with summary:
        show("summary", embedding.summary(run, plane, solid))

    with left:
        show("scatter", embedding.chips(run, marks) if solid else embedding.scatter(run, plane, marks, trace))
        if solid:
            st.plotly_chart(solid_scatter(run, plane, marks), config={"displaylogo": False})
    with right:
        show("selection", embedding.selection(run, plane, marks, trace, address.read("page", int, 0)))
        with controls.row("classes") as row:
            usual = embedding.usual_pair(run.at(run.kept), marks)
            first, second = (
                row.menu("Compare", "first", classes, usual[0]),
                row.menu("with", "second", classes, usual[1]),
            )
        show("pair", embedding.pair(run, plane, first, second))
    image = address.index("image", len(run.test), None)
    show("reading", image is not None and reading.test_image(run, image), EXPLAINED)
    with controls.row("download") as row:
        row.download("Download the points", "points.csv", lambda: embedding.points_csv(run, plane))


open_page(__file__, embedding_page)

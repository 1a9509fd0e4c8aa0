"""How does the network sort the images?"""

import streamlit as st

from digitviz.ui import address, controls
from digitviz.ui.page import open_page
from digitviz.ui.screen import parse_trace, say, show

from digitviz.analysis.embedding import COMPONENTS, Plane, layers_of, usual_layer
from digitviz.figures import embedding, reading
from digitviz.figures.markup import folded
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
    with right, controls.row():
        layers = {name: name for name in layers_of(run)}
        layer = controls.menu("Layer", "layer", layers, usual_layer(run), clears=["pick"])
        epoch = controls.slider("Epoch", "epoch", run.epochs, run.kept, clears=["pick"])
        with controls.folded("Axes", st.popover):
            x = controls.menu("Across", "x", AXES, 1, clears=["pick"])
            y = controls.menu("Up", "y", AXES, 2, clears=["pick"])
            solid = controls.toggle("3-D: the first three components", "solid")
        mistakes = controls.toggle("Mark mistakes", "mistakes")
        images = controls.toggle("Images as marks", "images")
    plane = Plane(layer, epoch, x - 1, y - 1)
    marks = embedding.Marks(tuple(sorted({*address.indices("classes", len(classes))})), mistakes, images)
    trace = address.read("pick", parse_trace, ())
    with summary:
        say(embedding.summary(run, plane, solid))

    with left:
        if solid:
            show("chips", embedding.chips(run, marks))
            st.plotly_chart(solid_scatter(run, plane, marks), config={"displaylogo": False})
        else:
            show(
                "scatter",
                embedding.scatter(run, plane, marks, trace),
                on_trace=lambda new: address.update({"pick": sum(new, ())}),
            )
    with right:
        show("selection", embedding.selection(run, plane, marks, trace))
        with controls.row():
            usual = embedding.usual_pair(run, marks)
            first = controls.menu("Compare", "first", classes, usual[0])
            second = controls.menu("with", "second", classes, usual[1])
        show("pair", embedding.pair(run, plane, first, second))
    image = address.index("image", len(run.test), None)
    show("reading", image is not None and reading.test_image(run, image), EXPLAINED)
    st.download_button("Download the points", lambda: embedding.points_csv(run, plane), "points.csv", on_click="ignore")


open_page(__file__, embedding_page)

"""How does the network sort the images?"""

import streamlit as st

from digitviz.ui import address, browser, controls, jobs, reading
from digitviz.ui.browser import show
from digitviz.ui.page import open_page

from digitviz.analysis.embedding import COMPONENTS, layers_of, usual_layer
from digitviz.analysis.layer_neighbours import layer_neighbours
from digitviz.analysis.scatter import Plane, Trace, overlap, scatter, selection, spread_images, tapped, usual_pair
from digitviz.analysis.tsne import Tsne, is_ready, tsne, tsne_as_a_job
from digitviz.figures import embedding as figures
from digitviz.figures import interactive
from digitviz.figures.toolkit.figure import to_csv
from digitviz.figures.toolkit.markup import folded, note
from digitviz.run import Run
from digitviz.server import files

EXPLAINED = folded(
    mathematics="A layer gives each image a list of numbers. Principal component analysis (PCA) centres these lists "
    "and finds the directions in which they vary most: the eigenvectors of their covariance matrix. Each eigenvalue, "
    "over the sum of them all, is the share of the variance that its direction keeps. t-SNE gives each pair of images "
    "a probability <i>p</i> of being neighbours, from a Gaussian that is widened round each image until it covers "
    "about 30 others. It then moves points on a plane, by gradient descent, until the same probabilities there, "
    "<i>q</i> ∝ 1 / (1 + distance²), make Σ <i>p</i> ln(<i>p</i> / <i>q</i>) small. Neither is told the classes.",
    misreading="“These two classes overlap, so the network confuses them.” The picture is a shadow of a space with "
    "many more dimensions, and classes that overlap in it can lie far apart there. The confusion matrix decides. "
    "And of t-SNE: “This cluster is tight, and far from that one.” It evens out density and hardly looks at long "
    "distances, so sizes and gaps mean little. Nor do clusters prove any learning: pixels can have them too.",
)
AXES = {axis: f"Component {axis}" for axis in range(1, COMPONENTS + 1)}


def embedding_page(run: Run) -> None:
    classes = dict(enumerate(run.data.classes))
    summary = st.container()
    left, right = st.columns([6, 5])
    with right:
        with controls.row() as row:
            layer = row.menu("Layer", "layer", {name: name for name in layers_of(run)}, usual_layer(run))
            run = row.epoch(run)
            by_tsne = bool(address.index("tsne", 2, 0))
            solid = bool(address.index("solid", 2, 0)) and not by_tsne
            row.add(interactive.methods(solid, by_tsne))
            mistakes = row.switch("Mark mistakes", "mistakes")
            with row.folded("More") as more:
                images = more.switch("Images as marks", "images")
                x, y = more.menu("PCA across", "x", AXES, 1) - 1, more.menu("PCA up", "y", AXES, 2) - 1
        with st.container():
            layout = tsne_of(run, layer) if by_tsne else None
    found = scatter(run, Plane(layer) if layout else Plane(layer, x, y, solid), layout)
    marks = figures.Marks(address.indices("classes", len(classes)), mistakes, zoom())
    trace = address.pairs("pick", 1001)
    lasso, tap = (trace, ()) if len(trace) > 2 else ((), trace)
    point = address.index("point", len(run.test), None)
    if point is None and tap and (point := tapped(found, marks.classes, tap)) is not None:
        browser.amend({"point": point})  # so that it is followed through layers and epochs
    near = None if point is None else layer_neighbours(run, found, point)
    with summary:
        show("summary", figures.summary(found))

    with left:
        live = solid or bool(address.index("live", 2, browser.request().mouse))
        drag = address.one_of("drag", interactive.DRAGS, "lasso")
        sources = interactive.Sources(files.plotly_address(), files.images_address(run), run.model.shape)
        scene = interactive.scene(found, marks, near, images, drag, sources) if live else None
        pictured = spread_images(run, found, marks.classes, marks.zoom) if images else None
        tools = interactive.tools(live, solid, drag, marks.zoom != figures.WHOLE)
        show("scatter", figures.scatter(found, marks, lasso, pictured, near, scene, tools))
    with right:
        chosen = selection(run, found, marks.classes, lasso, address.read("page", int, 0))
        show("selection", figures.neighbours(near) if near else figures.selection(chosen))
        with controls.row("classes") as row:
            first, second = usual_pair(run.at(run.kept), marks.classes)
            first, second = row.menu("Compare", "first", classes, first), row.menu("with", "second", classes, second)
        show("pair", figures.pair(overlap(found, first, second)))
    reading.test_image(run, address.index("image", len(run.test), None))
    show("explained", EXPLAINED)
    with controls.row("download") as row:
        row.download("Download the points", "points.csv", lambda: to_csv(figures.points(found)))


def tsne_of(run: Run, layer: str) -> Tsne | None:
    """The layer's t-SNE if it is at hand, or else a button that works it out."""
    if is_ready(run, layer):
        return tsne(run, layer)
    found = jobs.on_request(f"Run t-SNE on {layer}{run.circumstances}", "tsne", tsne_as_a_job, run, layer)
    show("meanwhile", not found and note("Until it has run, the picture is PCA's."))
    return found


def zoom() -> Trace:
    match address.pairs("zoom", 1001):
        case ((left, top), (right, bottom)) as corners if right - left == bottom - top > 0:
            return corners
    return figures.WHOLE


open_page(__file__, embedding_page)

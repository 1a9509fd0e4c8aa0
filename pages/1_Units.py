"""What has each unit learned?"""

import streamlit as st

from digitviz.ui import address, controls
from digitviz.ui.browser import show
from digitviz.ui.page import open_page

from digitviz.analysis.units import ORDERS, can_unshuffle, strongest
from digitviz.figures import reading, units
from digitviz.figures.toolkit.markup import folded
from digitviz.figures.portraits import Look
from digitviz.figures.unit import detail
from digitviz.run import Run

EXPLAINED = folded(
    mathematics="A unit computes <i>f</i>(<i>w</i> · <i>x</i> + <i>b</i>). In the first layer, <i>w</i> has one "
    "number for each pixel that the unit sees, so it can be drawn. A ReLU is <i>f</i>(<i>z</i>) = max(0, <i>z</i>): "
    "where <i>z</i> is below zero its slope is zero, and no gradient reaches <i>w</i>.",
    misreading="“This hidden unit detects sevens.” Only a linear network's weights are templates of the classes. A "
    "hidden unit feeds every unit of the next layer, and usually answers to several classes: see its bars.",
)


def units_page(run: Run) -> None:
    layers = {layer.name: layer.name for layer in run.model.hidden} or {"output": "output"}
    summary = st.container()
    with controls.row() as row:
        layer = row.menu("Layer", "layer", layers)
        by = row.menu("Sort by", "sort", ORDERS) if run.model.hidden else "index"
        part = row.menu("Units", "part", units.parts(run, layer))
        run = run.at(row.slider("Epoch", "epoch", run.epochs, run.kept, "From the initial weights to the last."))
        look = Look(
            row.switch("Scale each tile", "own_scale", hint="Stretch each tile's colours to its own range."),
            can_unshuffle(run) and row.switch("Unshuffle", "unshuffle", hint="Put each weight back at its pixel."),
        )
    size = run.model.layers[layer].units
    unit = address.index("unit", size, strongest(run.at(run.kept), layer))
    off = address.indices("off", size) if run.model.hidden else ()
    image, ablated = address.index("image", len(run.test), None), run.without(layer, off)
    with summary:
        show("summary", units.summary(run, layer))

    left, right = st.columns([7, 5])
    with left:
        grid = units.grid(run, layer, look, by, off, part) if run.model.hidden else units.templates(run, look)
        show("grid", grid, units.feature_maps(ablated, layer, image or 0))
    with right:
        show("detail", detail(run, layer, unit, look, off))
    show("reading", image is not None and reading.test_image(ablated, image))
    show("layer", units.heatmap(run, layer, part), units.timeline(run, layer), EXPLAINED)


open_page(__file__, units_page)

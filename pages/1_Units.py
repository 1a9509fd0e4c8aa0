"""What has each unit learned?"""

import streamlit as st

from digitviz.ui import address, controls
from digitviz.ui.page import open_page
from digitviz.ui.screen import say, show

from digitviz.analysis.units import ORDERS, can_unshuffle, strongest
from digitviz.figures import reading, units
from digitviz.figures.markup import folded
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
    with controls.row():
        layer = controls.menu("Layer", "layer", layers, clears=("unit", "off", "part"))
        by = controls.menu("Sort by", "sort", ORDERS) if run.model.hidden else "index"
        part = controls.menu("Units", "part", units.parts(run, layer))
        epoch = controls.slider("Epoch", "epoch", run.epochs, run.kept, help="From the initial weights to the last.")
        own_scale = controls.toggle(
            "Scale each tile", "own_scale", help="Stretch each tile's colours to its own range."
        )
        unshuffled = can_unshuffle(run) and controls.toggle(
            "Unshuffle", "unshuffle", help="Put each weight back where its pixel came from."
        )
    size, look = run.model.layers[layer].units, Look(epoch, own_scale, unshuffled)
    unit, off = address.index("unit", size, strongest(run, layer)), tuple(sorted({*address.indices("off", size)}))
    image = address.index("image", len(run.test), None)
    with summary:
        say(units.summary(run, layer))

    left, right = st.columns([7, 5])
    with left:
        grid = units.grid(run, layer, look, by, off, part) if run.model.hidden else units.templates(run, look)
        show("grid", grid, units.feature_maps(run, layer, image or 0))
    with right:
        show("detail", detail(run, layer, unit, look, off))
    show("reading", image is not None and reading.test_image(run, image))
    show("layer", units.heatmap(run, layer, part), units.timeline(run, layer), EXPLAINED)


open_page(__file__, units_page)

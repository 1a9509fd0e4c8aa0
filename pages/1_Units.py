"""What has each unit learned?"""

import streamlit as st

from digitviz.ui import address, controls, reading
from digitviz.ui.browser import show
from digitviz.ui.page import open_page

from digitviz.analysis import units
from digitviz.analysis.responses import mean_active
from digitviz.analysis.thumbnails import thumbnails
from digitviz.analysis.unit import unit_detail
from digitviz.figures import units as figures
from digitviz.figures.toolkit.markup import folded
from digitviz.figures.unit import detail
from digitviz.run import Run

TILES = {"few": f"{units.FEW} large", "all": "All"}
EXPLAINED = folded(
    mathematics="A plain unit computes <i>f</i>(<i>w</i> · <i>x</i> + <i>b</i>). Where a layer looks straight at the "
    "image, <i>w</i> has a number for each pixel, and can be drawn. A ReLU is <i>f</i>(<i>z</i>) = max(0, <i>z</i>): "
    "where <i>z</i> is below zero its slope is zero, and no gradient reaches <i>w</i>.",
    misreading="“This hidden unit detects sevens.” Only a linear network's weights are templates of the classes. A "
    "hidden unit feeds many units of the next layer, and usually answers to several classes: see its bars. One "
    "that sees only a patch answers to that patch, in whichever class it turns up.",
)


def units_page(run: Run) -> None:
    hidden = {layer.name: layer.name for layer in run.model.hidden}
    summary = st.container()
    with controls.row() as row:
        layer = row.menu("Layer", "layer", hidden or {"output": "output"})
        by = row.menu("Sort by", "sort", units.orders(run, layer)) if hidden else "index"
        part = row.menu("Units", "part", units.parts(run, layer))
        size = run.model.layers[layer].units
        few = bool(hidden) and size > units.FEW and row.segments("Tiles", "tiles", TILES) == "few"
        run = row.epoch(run)
        own_scale = units.has_weights(run, layer) and row.switch(
            "Scale each tile", "own_scale", hint="Stretch each tile's colours to its own range."
        )
        unshuffle = units.can_unshuffle(run) and row.switch(
            "Unshuffle", "unshuffle", hint="Put each weight back at its pixel."
        )
    unit = address.index("unit", size, units.strongest(run.at(run.kept), layer))
    off = address.indices("off", size) if hidden else ()
    image, ablated = address.index("image", len(run.test), None), run.without(layer, off)

    shown = thumbnails(run, layer, units.order(run, layer, by, part, few), unshuffle)
    left, right = st.columns([7, 5])
    if hidden:
        activity, maps = units.activity(run, layer), units.feature_maps(ablated, layer, image or 0)
        with summary:
            show("summary", figures.summary(activity, float(mean_active(run, layer))))
        with left:
            show("grid", figures.grid(activity, shown, off, own_scale), maps and figures.feature_maps(maps))
    else:
        with summary:
            show("summary", figures.no_hidden_units(shown))
        with left:
            show("grid", figures.templates(shown, own_scale))
    with right:
        show("detail", detail(unit_detail(run, layer, unit, off, unshuffle), own_scale))
    reading.test_image(ablated, image)
    timeline = figures.timeline(units.timeline(run, layer)) if hidden else None
    show("layer", figures.heatmap(units.selectivity(run, layer), part), timeline, EXPLAINED)


open_page(__file__, units_page)

"""The scatter as plotly needs it. The browser lays it over the still picture: see ui/web/scatter.js."""

import base64
import json
from html import escape
from typing import NamedTuple

import numpy as np

from digitviz.analysis.layer_neighbours import LayerNeighbours
from digitviz.analysis.scatter import ASPECT, Scatter
from digitviz.cache import drawn
from digitviz.figures.embedding import ROUNDS, Marks, dot_size, middles
from digitviz.figures.toolkit import widgets
from digitviz.figures.toolkit.markup import Html, Intent, button, tag
from digitviz.figures.toolkit.palette import class_colour

DRAGS = {"lasso": "Lasso", "zoom": "Zoom", "pan": "Pan"}
STEPS = 65  # to a thousandth of the frame, so that a coordinate fits two bytes


class Sources(NamedTuple):
    """What the browser has to fetch."""

    plotly: str
    images: str
    shape: tuple[int, ...]  # of one image


def methods(solid: bool, tsne: bool) -> Html:
    def choice(name: str, chosen: bool, intent: Intent) -> Html:
        return button("segment", {"solid": "", "tsne": ""} | intent, name, name, aria_pressed=str(chosen).lower())

    choices = (
        choice("PCA", not (solid or tsne), {}),
        choice("3-D", solid, {"solid": 1}),
        choice("t-SNE", tsne, {"tsne": 1}),
    )
    return tag("div.segments", choices, role="toolbar", aria_label="Method")


@drawn
def tools(live: bool, solid: bool, drag: str, zoomed: bool) -> Html:
    switch = not solid and widgets.switch("Interactive", "live", live, "Hover, zoom and pan. It fetches 3 MB, once.")
    drags = live and not solid and widgets.segments("A drag", "drag", DRAGS, drag)
    reset = (live or zoomed) and button("chip", {"zoom": "", "camera": ""}, "Show all of it, as at first", "Reset")
    return tag("div.scatter-tools.hint", drags, reset, switch)


def scene(
    found: Scatter, marks: Marks, near: LayerNeighbours | None, pictured: bool, drag: str, sources: Sources
) -> Html:
    classes, plane = found.subject.classes, found.plane
    places = _thousandths(found, np.array(list(middles(found).values()))).round().tolist()
    is_faint = near or marks.mistakes or (pictured and not plane.solid)
    described = {
        **sources._asdict(),
        "classes": [{"name": name, "colour": class_colour(label)} for label, name in enumerate(classes)],
        # plotly reads tags in its text, so these names are escaped twice
        "names": [
            {"label": label, "text": escape(classes[label], quote=False), "place": place}
            for label, place in zip(middles(found), places, strict=True)
        ],
        "titles": [f"Component {axis + 1}" for axis in plane.axes],
        "picked": marks.classes,
        "mistakes": marks.mistakes,
        "near": near.gallery.indices if near else [],
        "opacity": 0.3 if is_faint else 1 if plane.solid else 0.85,  # only opaque points hide those behind them
        "size": dot_size(found),
        "rounds": ROUNDS,
        "solid": plane.solid,
        "aspect": ASPECT,
        "steps": STEPS,
        "zoom": marks.zoom,
        "drag": drag,
    }
    return tag("live-scatter", data_scene=json.dumps(described), **_arrays(found))


def _thousandths(found: Scatter, points: np.ndarray) -> np.ndarray:
    return 1000 * (points - found.low) / (found.high - found.low)


@drawn
def _arrays(found: Scatter) -> dict[str, Html]:
    """With a row for every test image. One that is not in the picture is all zeros, which is outside any cloud."""

    def packed(values: np.ndarray, kind: str) -> Html:
        every = np.zeros((found.total, *values.shape[1:]), kind)
        every[found.indices] = values
        return Html(base64.b64encode(every.T.tobytes()).decode())

    return {
        "data_places": packed((STEPS * _thousandths(found, found.points)).round(), "<u2"),
        "data_labels": packed(found.labels, "u1"),
        "data_read": packed(found.answers, "u1"),
    }

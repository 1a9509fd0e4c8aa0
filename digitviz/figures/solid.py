"""The 3-D scatter: the only figure that needs plotly."""

from html import escape
from typing import Any

import numpy as np
from plotly import graph_objects as go

from digitviz.analysis.scatter import Scatter
from digitviz.figures.embedding import Marks
from digitviz.figures.toolkit.palette import class_colour


def solid_scatter(found: Scatter, marks: Marks) -> go.Figure:
    """The first three components, to turn by hand."""
    points, labels, among = found.embedding.points, found.labels, found.among(marks.classes)
    size = 2 if len(points) > 2000 else 4
    figure = go.Figure(layout={"margin": {"l": 0, "r": 0, "t": 0, "b": 0}, "showlegend": False, "height": 520})
    figure.update_scenes(
        {f"{axis}axis_title": f"Component {place + 1}" for place, axis in enumerate("xyz")}, aspectmode="data"
    )

    def add(rows: np.ndarray, **style: Any) -> None:
        figure.add_scatter3d(x=rows[:, 0], y=rows[:, 1], z=rows[:, 2], hoverinfo="name", **style)

    for label in np.unique(labels[among]).tolist():
        name, own = escape(found.subject.classes[label]), points[labels == label]
        add(own, name=name, mode="markers", marker={"size": size, "color": class_colour(label)})
        add(np.median(own, axis=0)[None], name=name, mode="text", text=[f"<b>{name}</b>"], textfont={"size": 22})
    if marks.mistakes:
        crosses = {"size": 3, "symbol": "x", "color": "grey"}
        add(points[among & ~found.right], name="misread", mode="markers", marker=crosses)
    return figure

"""The canvas to draw on, with its Undo and Clear."""

from typing import Any

import numpy as np
import streamlit as st

from digitviz import ink
from digitviz.classroom.rooms import CANVAS


def start_over(kept: list[Any] | None = None) -> None:
    """A canvas cannot be told to change, so a new one takes its place, with the strokes that are kept."""
    number, _ = st.session_state.get("canvas", (0, []))
    st.session_state.canvas = number + 1, kept or []


def strokes() -> list[np.ndarray]:
    """Draw the canvas and its buttons, and return what is on it."""
    from streamlit_drawable_canvas import st_canvas  # it can only be imported inside a running app

    number, kept = st.session_state.get("canvas", (0, []))
    drawn = st_canvas(
        stroke_width=round(ink.CANVAS_PEN * CANVAS),
        stroke_color="#ffffff",
        background_color="#000000",
        height=CANVAS,
        width=CANVAS,
        initial_drawing={"objects": kept},
        key=f"canvas-{number}",
    ).json_data or {"objects": kept}
    with st.container(horizontal=True, width=CANVAS, key="canvas_buttons"):
        st.button("Undo", width="stretch", on_click=lambda: start_over(drawn["objects"][:-1]))
        st.button("Clear", width="stretch", on_click=start_over)
    return ink.from_canvas(drawn)

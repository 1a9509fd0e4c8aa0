"""The canvas to draw on, with its Undo and Clear."""

import secrets
from typing import Any

import numpy as np
import streamlit as st

from digitviz import ink
from digitviz.classroom.rooms import CANVAS


def _state() -> tuple[str, list[Any]]:
    """The canvas's key, and the strokes that it started with."""
    return st.session_state.setdefault("canvas", ("canvas-0", []))


def _shapes() -> Any:
    """What the canvas last sent. Unlike the result of st_canvas, this is up to date inside a button's callback."""
    key, kept = _state()
    return (st.session_state.get(key, {}).get("drawing") or {}).get("raw") or {"objects": kept}


def strokes() -> list[np.ndarray]:
    return ink.from_canvas(_shapes())


def start_over(kept: list[Any] | None = None) -> None:
    """A canvas cannot be told to change, so a new one takes its place, with the strokes that are kept."""
    st.session_state.canvas = f"canvas-{secrets.token_hex(4)}", kept or []


def draw() -> None:
    from streamlit_drawable_canvas import st_canvas  # it can only be imported inside a running app

    key, kept = _state()
    st_canvas(
        stroke_width=round(ink.CANVAS_PEN * CANVAS),
        stroke_color="#ffffff",
        background_color="#000000",
        height=CANVAS,
        width=CANVAS,
        initial_drawing={"objects": kept},
        key=key,
    )
    with st.container(horizontal=True, width=CANVAS, key="canvas_buttons"):
        st.button("Undo", width="stretch", on_click=lambda: start_over(_shapes()["objects"][:-1]))
        st.button("Clear", width="stretch", on_click=start_over)

"""The canvas to draw on, with its Undo and Clear. The browser keeps the strokes: see web/ink.js."""

import numpy as np
import streamlit as st

from digitviz.ui import browser
from digitviz.ui.browser import show

from digitviz import ink
from digitviz.figures.toolkit.markup import Html, tag
from digitviz.ink import CANVAS

PEN = round(ink.CANVAS_PEN * CANVAS)


def strokes(name: str) -> list[np.ndarray]:
    """What was on the canvas of this name when the browser last sent it."""
    return ink.checked(browser.request().ink.get(name, []))


def draw(name: str, *below: Html) -> None:
    """A new name gives a blank canvas."""
    from streamlit_drawable_canvas import st_canvas  # it can only be imported inside a running app

    line = tag("path", style=f"stroke-width:{PEN}")
    sheet = tag("svg.ink", line, viewBox=f"0 0 {CANVAS} {CANVAS}", data_ink=name)
    buttons = [tag("button.action", label, data_edit=label.lower()) for label in ("Undo", "Clear")]
    with st.container(key="canvas", width=CANVAS):
        show("ink", sheet, tag("div.wide-buttons", buttons), *below)
        st_canvas(stroke_width=PEN, stroke_color="#fff", height=CANVAS, width=CANVAS, update_streamlit=False, key="pen")

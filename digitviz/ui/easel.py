"""The ways to give the Draw page an image: a pen, a pad of pixels, a file or the camera."""

import io
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import streamlit as st

from digitviz.ui import address, canvas, controls, uploads
from digitviz.ui.screen import show

from digitviz import ink
from digitviz.classroom.rooms import CANVAS
from digitviz.datasets import Dataset, to_floats
from digitviz.experiments.drawing import PAD_SIDE, painted, parse_pad, spell_pad
from digitviz.figures import drawing

Drawn = ink.Prepared | np.ndarray | None  # a pad's image needs no preparing

INVITATIONS = {
    "pen": "Draw in the black square. The answer comes as you lift the pen.",
    "pad": "Paint some pixels, or load a test image and change it.",
    "picture": "Choose a picture of one digit, in any ink on any paper. A blank or a dot gets no answer.",
    "camera": "Photograph one digit. Browsers allow this only over https or on localhost; elsewhere, choose Picture.",
}


def sources(data: Dataset) -> dict[str, str]:
    return {name: name.title() for name in INVITATIONS if name != "pad" or max(data.shape) <= PAD_SIDE}


def image_from(source: str, data: Dataset, skip: frozenset[str]) -> Drawn:
    match source:
        case "pen":
            canvas.draw()
            return ink.prepare(canvas.strokes(), data, skip, CANVAS)
        case "pad":
            return _pad(data)
        case "picture":
            return _picture(partial(st.file_uploader, "A picture of one digit"), data, skip)
    return _picture(partial(st.camera_input, "A photo of one digit"), data, skip)


def _pad(data: Dataset) -> Drawn:
    image = address.read("pad", lambda text: parse_pad(text, data.shape), np.zeros(data.shape, np.float32))
    place = st.container()
    with controls.row():
        shade = controls.segments("Brush", "brush", {1: "Paint", 0: "Erase"}, label_visibility="collapsed")
        st.button("Clear", on_click=lambda: address.update({"pad": ""}))
    upcoming = (address.index("image", len(data.labels["test"]), -1) + 1) % len(data.labels["test"])
    loaded = {"image": upcoming, "pad": spell_pad(to_floats(data.pixels("test")[upcoming], data.peak))}
    st.button("Load the next test image", width="stretch", on_click=lambda: address.update(loaded))
    with place:
        show(
            "pad",
            drawing.pad(image),
            on_trace=lambda trace: address.update({"pad": spell_pad(painted(image, trace, shade))}),
        )
    return image if image.any() else None


def _picture(widget: Callable[..., Any], data: Dataset, skip: frozenset[str]) -> Drawn:
    if file := widget(key=uploads.key()):
        small = io.BytesIO()  # a hall's pictures would fill the memory if they were kept as they came
        ink.open_picture(file).save(small, "WEBP", quality=95, method=0)
        st.session_state.picture = small.getvalue()
        uploads.release(file)
        st.rerun()
    if "picture" not in st.session_state:
        return None
    show("picture", drawing.photo(st.session_state.picture))
    return ink.prepare(ink.open_picture(io.BytesIO(st.session_state.picture)), data, skip)

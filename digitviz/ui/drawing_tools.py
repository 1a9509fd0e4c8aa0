"""The ways to give the Draw page an image: a pen, a pad of pixels, a file or the camera."""

import io
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import streamlit as st

from digitviz.ui import address, canvas, controls, uploads
from digitviz.ui.browser import LIVE_CANVAS, show

from digitviz import ink
from digitviz.analysis.drawing import PAD_SIDE, painted
from digitviz.datasets import Dataset, to_floats
from digitviz.figures import drawing
from digitviz.figures.toolkit.markup import action, step
from digitviz.ink import CANVAS

Drawn = ink.Prepared | np.ndarray | None  # a pad's image needs no preparing

INVITATIONS = {
    "pen": "Draw in the black square.",
    "pad": "Paint some pixels, or load a test image and change it.",
    "picture": "Choose a picture of one digit, in any ink on any paper. A blank or a dot gets no answer.",
    "camera": "Photograph one digit. Browsers allow this only over https or on localhost; elsewhere, choose Picture.",
}


def sources(data: Dataset) -> dict[str, str]:
    """The pad is for small images. Until a network is chosen, it brings one that reads them."""
    has_pad = max(data.shape) <= PAD_SIDE or not address.text("net")
    return {name: name.title() for name in INVITATIONS if name != "pad" or has_pad}


def image_from(source: str, data: Dataset, skip: frozenset[str]) -> Drawn:
    match source:
        case "pen":
            canvas.draw(LIVE_CANVAS)
            return ink.prepare(canvas.strokes(LIVE_CANVAS), data, skip, CANVAS)
        case "pad":
            return _pad(data)
        case "picture":
            return _picture(partial(st.file_uploader, "A picture of one digit"), data, skip)
    return _picture(partial(st.camera_input, "A photo of one digit"), data, skip)


def pixels(drawn: ink.Prepared | np.ndarray) -> np.ndarray:
    return drawn if isinstance(drawn, np.ndarray) else drawn.image


def _pad(data: Dataset) -> Drawn:
    tests, number = data.pixels("test"), address.read("image", int, None)
    beneath = np.zeros(data.shape, np.float32) if number is None else to_floats(tests[number % len(tests)], data.peak)
    image = address.read("pad", lambda text: painted(text, beneath), beneath)
    show("pad", drawing.pad(image))
    with controls.row("brush") as row:
        row.segments("Brush", "brush", {1: "Paint", 0: "Erase"})
        row.add(action("Clear", {"pad": "", "image": ""}))
        row.add(action("Load the next test image", {**step("image", 1), "pad": ""}))
    return image if image.any() else None


def _picture(widget: Callable[..., Any], data: Dataset, skip: frozenset[str]) -> Drawn:
    if (
        picture := uploads.receive("picture", widget, st.get_option("server.maxUploadSize"), _shrunk, drop=True)
    ) is None:
        return None
    show("picture", drawing.photo(picture))
    return ink.prepare(ink.open_picture(io.BytesIO(picture)), data, skip)


def _shrunk(files: uploads.Files) -> bytes:
    """A hall's pictures would fill the memory if they were kept as they came."""
    (content,), small = files.values(), io.BytesIO()
    ink.open_picture(io.BytesIO(content)).save(small, "WEBP", quality=95, method=0)
    return small.getvalue()

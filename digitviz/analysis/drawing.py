"""A visitor's own image: painted on a pad, nudged, and handed to a network."""

import numpy as np

from digitviz import transforms
from digitviz.analysis.embedding import project, usual_layer
from digitviz.cache import Record
from digitviz.recipe import Recipe
from digitviz.relatives import title
from digitviz.run import Run

PAD_SIDE = 16  # the most pixels across that a finger can paint one by one
SHADES = "0123456789abcdefg"  # from blank to ink


def as_input(image: np.ndarray, recipe: Recipe, dx: int = 0, dy: int = 0) -> np.ndarray:
    """An image as a recipe's network gets it. The nudge happens on the page, so before any shuffle."""
    return transforms.apply_shuffle(transforms.shift(transforms.apply_frame(image[None], recipe), dx, dy), recipe)[0]


def as_training_image(received: np.ndarray, recipe: Recipe, shape: transforms.Shape) -> np.ndarray:
    """The image of the data set that the recipe would have turned into this input, to compare with the others."""
    if recipe.shuffle != "none":
        places = transforms.apply_shuffle(np.arange(received.size).reshape(1, *received.shape), recipe)
        received = transforms.unshuffle(received[None], places.ravel())[0]
    windows = np.lib.stride_tricks.sliding_window_view(received, shape).reshape(-1, *shape)  # every place in a frame
    ink = windows.sum((1, 2))
    whole = windows[ink >= 0.999 * ink.max()]
    y, x = np.indices(shape) - (np.array(shape)[:, None, None] - 1) / 2
    return whole[np.hypot((whole * x).sum((1, 2)), (whole * y).sum((1, 2))).argmin()]  # the best centred


def painted(text: str, beneath: np.ndarray) -> np.ndarray:
    """A pad's image: one of the SHADES for each pixel, or a dot where the image beneath shows."""
    letters = np.array(list(text)).reshape(beneath.shape)
    shades = np.array([SHADES.index(letter) for letter in text.replace(".", SHADES[0])], np.float32)
    return np.where(letters == ".", beneath, shades.reshape(beneath.shape) / (len(SHADES) - 1))


class Answer(Record):
    network: str
    title: str
    classes: tuple[str, ...]
    probabilities: np.ndarray
    label: int


def answer(run: Run, image: np.ndarray, dx: int, dy: int) -> Answer:
    (probabilities,) = run.predict(as_input(image, run.recipe, dx, dy)[None])
    return Answer(run.name, title(run), run.data.classes, probabilities, int(probabilities.argmax()))


def places(run: Run, inputs: np.ndarray) -> np.ndarray:
    """(n, 2): where a network's inputs land in its usual PCA picture."""
    return project(run, usual_layer(run), inputs)[:, :2]

"""Strokes, from a browser's canvas or from Python, checked and turned into a sketch."""

from collections.abc import Sequence

import numpy as np
from PIL import Image, ImageDraw

from digitviz.errors import UserError
from digitviz.ink.sketch import Sketch

Strokes = Sequence[Sequence[Sequence[float]] | np.ndarray]

MOST_POINTS = 20_000  # a digit takes a few hundred
CANVAS = 280  # the side of the square that strokes are drawn on
CANVAS_PEN = 0.04  # strokes have no width of their own: as drawn, they are taken to have this share of the canvas
DOT = 0.02  # a drawing within this share of the canvas is a tap
INK_SIDE = 320  # pixels


def checked(strokes: Strokes) -> list[np.ndarray]:
    """The strokes that have any points, as float arrays."""
    try:
        count = sum(map(len, strokes))
        arrays = [np.asarray(stroke) for stroke in strokes if len(stroke)] if count <= MOST_POINTS else []
        well_formed = all(array.shape[1:] == (2,) and array.dtype.kind in "iuf" for array in arrays)
    except (TypeError, ValueError):
        well_formed = False
    if not well_formed:
        raise UserError("A drawing is a PIL image or a list of strokes, and a stroke is a list of (x, y) numbers.")
    if count > MOST_POINTS:
        raise UserError(f"The drawing has more than {MOST_POINTS:,} points. Clear it and draw one digit.")
    arrays = [array.astype(float) for array in arrays]
    if not all((np.abs(array) < 1e100).all() for array in arrays):
        raise UserError("The drawing has a point that is NaN, infinite or absurdly far away.")
    return arrays


def sketch_of(strokes: Strokes, canvas: float | None) -> Sketch | None:
    """None for no strokes, or a mere tap. Without a canvas, the page is the smallest square that holds them."""
    arrays = checked(strokes)
    if not arrays:
        return None
    points = np.concatenate(arrays)
    low, high = points.min(0), points.max(0)
    size = (high - low).max()
    if size <= (DOT * canvas if canvas else 1e-100):
        return None
    side = canvas or size / (1 - CANVAS_PEN)
    origin = 0 if canvas else (low + high - side) / 2
    on_page = [(array - origin) / side for array in arrays]
    corner = (low - origin) / side - CANVAS_PEN
    pixel = (size / side + 2 * CANVAS_PEN) / INK_SIDE

    def ink() -> Image.Image:
        return _draw([(stroke - corner) / pixel for stroke in on_page], CANVAS_PEN / pixel)

    return Sketch(_resample(on_page, size / side), ink, corner, pixel)


def _resample(strokes: list[np.ndarray], size: float) -> np.ndarray:
    """Points at even steps along the strokes, so that it does not matter how fast the pen moved."""
    travelled = [np.append(0, np.hypot(*np.diff(stroke, axis=0).T).cumsum()) for stroke in strokes]
    step = max(size / 80, sum(along[-1] for along in travelled) / MOST_POINTS)
    points = []
    for stroke, along in zip(strokes, travelled, strict=True):
        stops = np.linspace(0, along[-1], round(along[-1] / step) + 1)
        points.append(np.column_stack([np.interp(stops, along, values) for values in stroke.T]))
    return np.concatenate(points)


def _draw(strokes: list[np.ndarray], pen: float) -> Image.Image:
    image = Image.new("L", (INK_SIDE, INK_SIDE))
    draw = ImageDraw.Draw(image)
    for stroke in strokes:
        draw.line(stroke.ravel().tolist(), 255, round(pen))
        for point in stroke.tolist():
            draw.circle(point, max(pen / 2 - 0.5, 0), 255)
    return image

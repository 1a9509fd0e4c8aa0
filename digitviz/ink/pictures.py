"""A picture to a sketch: find the ink, then the line along the middle of its strokes."""

import numpy as np
from PIL import Image
from scipy import ndimage

from digitviz.ink.files import shrink
from digitviz.ink.paper import find_ink, find_shape
from digitviz.ink.sketch import Sketch

LEAST_SIDE = 128  # a smaller picture is enlarged to this
TINY = 48  # up to this side a picture is taken for a data set's image, with no lighting to undo
DIGIT_SIDE = 96  # the digit is traced at this size
SPACING = 3  # pixels of that size


def sketch_of(picture: Image.Image, solid: bool) -> Sketch | None:
    """None for a blank page or a dot. A solid shape, such as a shirt, has no strokes to trace."""
    grey = _grey(shrink(picture))
    if max(grey.size) < LEAST_SIDE:
        grey = _resized(grey, LEAST_SIDE)
    tones = np.asarray(grey, np.float32) / 255
    found = find_shape(tones) if solid else find_ink(tones, even=max(picture.size) <= TINY)
    if found is None:
        return None
    page = Image.fromarray((found * 255).astype(np.uint8))
    box = page.getbbox() or (0, 0, *page.size)
    ink = page.crop(box)
    inked = np.asarray(_resized(ink.point(lambda value: 255 if value else 0), DIGIT_SIDE)) > _least_cover(ink)
    line = np.argwhere(inked) if solid else _skeleton(inked)
    if len(line) < 2:
        return None
    side = max(page.size)
    corner = (box[:2] + (side - np.array(page.size)) / 2) / side
    return Sketch(corner + (line[:, ::-1] + 0.5) / inked.shape[::-1] * ink.size / side, lambda: ink, corner, 1 / side)


def _grey(picture: Image.Image) -> Image.Image:
    """The picture in grey. On transparency, what is drawn is the ink, unless it is a card with writing on it."""
    grey = picture.convert("L")
    if picture.mode != "RGBA":
        return grey
    alpha = picture.getchannel("A")
    opacity = np.asarray(alpha)
    if opacity.min() == opacity.max() > 0:
        return grey
    opaque = opacity >= opacity.max() / 2
    tones = np.asarray(grey)[opaque]
    if np.ptp(tones) < 64 or len(tones) < opaque.any(0).sum() * opaque.any(1).sum() / 2:
        return alpha
    return Image.composite(grey, Image.new("L", grey.size, int(np.median(tones))), alpha)


def _resized(image: Image.Image, side: int) -> Image.Image:
    width, height = (max(round(length * side / max(image.size)), 1) for length in image.size)
    return image.resize((width, height), Image.Resampling.BILINEAR)


def _least_cover(ink: Image.Image) -> float:
    """How much of a traced pixel must be inked, out of 255: half, or less if shrinking would lose a hairline."""
    return 127 * min(DIGIT_SIDE / max(ink.size), 1)


def _skeleton(inked: np.ndarray) -> np.ndarray:
    """(row, column) along the ridge of the ink, where it is furthest from the paper. A dot has no ridge."""
    depth = ndimage.distance_transform_edt(np.pad(inked, 1))
    if depth.max() > DIGIT_SIDE / 3:
        return np.empty((0, 2))
    smooth = ndimage.gaussian_filter(depth, 0.8)  # or every bump in the outline grows a spur
    return _thin_out(np.argwhere((depth > 0) & (smooth > ndimage.maximum_filter(smooth, 3) - 0.55)) - 1)


def _thin_out(points: np.ndarray) -> np.ndarray:
    """Points SPACING apart. A ridge is two pixels wide in places, which would pull the centre of mass that way."""
    kept = []
    while len(points):
        kept.append(points[0])
        points = points[np.hypot(*(points - points[0]).T) >= SPACING]
    return np.array(kept)

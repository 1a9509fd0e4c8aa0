"""Images as people store them, to grey (n, height, width) arrays with high ink on a zero background."""

import numpy as np

from digitviz.errors import UserError
from digitviz.importing.data.options import MOST_SIDE
from digitviz.importing.data.parts import Part, Reading, blaming, quoted

PEAKS = (1, 16, 255)


def standardise(parts: dict[str, Part], reading: Reading) -> tuple[dict[str, np.ndarray], int]:
    """Each split's pixels, and the value of full ink."""
    pixels = {}
    for split, part in parts.items():
        with blaming(part.source):
            pixels[split] = _compact(shaped(part.images, reading))
    train, peak = pixels["train"], peak_of(pixels["train"])
    for split, images in pixels.items():
        pair = f"{quoted(parts['train'].source)} and {quoted(parts[split].source)}"
        if images.shape[1:] != train.shape[1:]:
            raise UserError(f"{pair} have images of different shapes: {train.shape[1:]} and {images.shape[1:]}.")
        if peak_of(images) != peak and images.any():
            raise UserError(f"{pair} have different scales: their pixels reach {train.max():g} and {images.max():g}.")
        if images.max() > peak:
            pixels[split] = np.minimum(images, peak)
    if not train.any():
        raise UserError("Every pixel of the training images is 0.")
    _, height, width = train.shape
    reading.note(f"The images are {height}×{width}. Their values reach {train.max():g}, and full ink is {peak}.")
    return _ink_high(pixels, peak, reading), peak


def _ink_high(pixels: dict[str, np.ndarray], peak: int, reading: Reading) -> dict[str, np.ndarray]:
    """The border tells the colour of the paper. All the images are inverted or none, so that they stay comparable."""
    train = pixels["train"]
    border = np.concatenate([train[:, 0], train[:, -1], train[:, 1:-1, 0], train[:, 1:-1, -1]], axis=1)
    light = np.mean(border.mean(axis=1) > peak / 2)
    if light > 0.9:
        paper = np.quantile(border, 0.5, method="higher").item()
        pixels = {split: paper - np.minimum(images, paper) for split, images in pixels.items()}
        reading.note("They were dark on light, and were inverted so that the background is 0 and ink is high.")
    elif light > 0.1:
        reading.note(f"{light:.0%} of them have a light background and the rest a dark one; none was inverted.")
    return pixels


def shaped(images: np.ndarray, reading: Reading) -> np.ndarray:
    if images.dtype.kind not in "biuf" or images.ndim < 2 or not images.size:
        raise UserError(f"Expected images, but found {images.dtype.name} of shape {images.shape}.")
    if not 0 <= images.min() <= images.max() <= 255:  # NaN fails this too
        raise UserError(f"The pixels run from {images.min():g} to {images.max():g}. Scale them to 0-1 or 0-255.")
    images = images.reshape(len(images), *(side for side in images.shape[1:] if side > 1))
    if images.ndim == 4 and 3 in (images.shape[1], images.shape[3]):
        grey = images.mean(axis=3 if images.shape[3] == 3 else 1, dtype=np.float32)
        images = grey if images.dtype.kind == "f" else grey.round()
        reading.note("Red, green and blue were averaged to grey.")
    if images.ndim == 2:
        if not (shape := reading.options.shape_of(images.shape[1])):
            raise UserError(f"Cannot make an image of {images.shape[1]:,} pixels. Give its shape (--shape HxW).")
        images = images.reshape(-1, *shape)
    if images.ndim != 3 or max(images.shape[1:]) > MOST_SIDE:
        raise UserError(
            f"Each image has shape {images.shape[1:]}. It must be grey, and 2 to {MOST_SIDE} pixels a side."
        )
    if reading.options.shape not in (None, images.shape[1:]):
        raise UserError(f"The images are {images.shape[1]}×{images.shape[2]}, which is not the shape that was given.")
    return images


def _compact(images: np.ndarray) -> np.ndarray:
    whole = images.astype(np.uint8, copy=False)
    return whole if whole is images or np.array_equal(whole, images) else images.astype(np.float32, copy=False)


def peak_of(images: np.ndarray) -> int:
    """Resizing can overshoot a little, and 1.02 does not mean that the values run to 16."""
    highest = images.max()
    return next(peak for peak in PEAKS if highest <= peak * 1.05)

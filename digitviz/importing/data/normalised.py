"""Images as a model gets them, perhaps normalised, back to pixels from 0 to a peak. Nothing is lost on the way."""

import math
from typing import NamedTuple

import numpy as np

from digitviz.errors import UserError
from digitviz.importing.data.parts import Part, Reading
from digitviz.importing.data.pixels import peak_of, shaped

SAMPLE = 500  # images that are looked at for a blank value


class Restored(NamedTuple):
    pixels: dict[str, np.ndarray]  # by split
    peak: int
    blank: float  # the value that the user's images have where a pixel is 0
    ink: float  # and where it is at the peak


def restore(parts: list[Part], reading: Reading) -> Restored:
    ends = [_ends(_checked(part.images)) for part in parts]
    blank, ink = min(low for low, _ in ends), max(high for _, high in ends)
    if any(low - blank > (ink - blank) / 10 or ink - high > (ink - blank) / 2 for low, high in ends):
        ranges = " and ".join(f"{part.images.min():g} to {part.images.max():g}" for part in parts)
        raise UserError(f"The training and test images have different scales: {ranges}. Give both the same transform.")
    floats = {
        part.split: shaped((part.images.astype(np.float32, copy=False) - blank) / (ink - blank), reading)
        for part in parts
    }
    if len(shapes := {images.shape[1:] for images in floats.values()}) > 1:
        raise UserError(f"The training and test images have different shapes: {min(shapes)} and {max(shapes)}.")
    for peak in (16, 255):  # as bytes they take a quarter of the room
        if all(_are_whole(images, peak) for images in floats.values()):
            return Restored({split: _bytes(images, peak) for split, images in floats.items()}, peak, blank, ink)
    return Restored(floats, 1, blank, ink)


def _checked(images: np.ndarray) -> np.ndarray:
    if images.dtype.kind not in "biuf" or images.ndim < 2 or not images.size:
        raise UserError(f"Expected images, but found {images.dtype.name} of shape {images.shape}.")
    sides = [side for side in images.shape[1:] if side > 1]
    if len(sides) == 3 and min(sides) <= 4:
        raise UserError(
            f"These images are in colour, with {min(sides)} channels, and digitviz shows only grey ones. "
            "Give one channel, and a model that takes one."
        )
    if len(sides) == 1 and math.isqrt(sides[0]) ** 2 != sides[0]:
        raise UserError(f"A row of {sides[0]:,} pixels is no square image. Give the images as (n, height, width).")
    if not np.isfinite(images).all():
        raise UserError("The images hold NaN or infinite values.")
    return images


def _ends(images: np.ndarray) -> tuple[float, float]:
    """The values of a blank pixel and of full ink."""
    low, high = float(images.min()), float(images.max())
    if low == high:
        raise UserError(f"Every pixel of the images is {low:g}.")
    if low >= 0 and high <= 255:
        return 0, peak_of(images)
    sample = images[:SAMPLE]
    if (sample == low).mean() < 0.05 and len(np.unique(sample)) > 256:
        raise UserError(
            f"The pixels run from {low:g} to {high:g}, and no one value stands for blank. Were they normalised pixel "
            "by pixel or image by image, or was noise added? Give the images from before that step and make it part "
            "of the model, or clamp them."
        )
    return low, high


def _are_whole(images: np.ndarray, peak: int) -> bool:
    chunks = (images[start : start + 1000] * peak for start in range(0, len(images), 1000))
    return all(np.abs(chunk - chunk.round().clip(0, peak)).max() < 1e-3 for chunk in chunks)


def _bytes(images: np.ndarray, peak: int) -> np.ndarray:
    return np.rint(images * peak).astype(np.uint8)

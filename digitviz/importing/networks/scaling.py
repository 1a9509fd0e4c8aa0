"""The range of pixel values that a network was trained on."""

import math
from typing import NamedTuple

from digitviz.datasets import Dataset, to_floats
from digitviz.errors import UserError

SCALINGS = {  # the commonest first
    "0-1": "pixels from 0 to 1",
    "standard": "pixels less the data's mean, over its standard deviation",
    "-1-1": "pixels from −1 to 1",
    "0-255": "pixels from 0 to 255",
    "0-16": "pixels from 0 to 16",
}
_RANGES = {"0-1": (1.0, 0.0), "0-16": (16.0, 0.0), "0-255": (255.0, 0.0), "-1-1": (2.0, -1.0)}


class Scaling(NamedTuple):
    """A pixel from 0 to 1 reaches the network as pixel × scale + offset."""

    name: str = "0-1"
    scale: float = 1.0
    offset: float = 0.0

    def __str__(self) -> str:
        return SCALINGS.get(self.name) or f"(pixel − {0 - self.offset / self.scale:g}) / {1 / self.scale:g}"


def between(blank: float, ink: float) -> Scaling:
    """The scaling that gives pixels this range."""
    scale = ink - blank
    names = {ends: name for name, ends in _RANGES.items()}
    return Scaling(names.get((scale, blank), f"{0 - blank / scale:g},{1 / scale:g}"), scale, blank)


def taken(stated: str | None, data: Dataset, given: Scaling | None) -> Scaling:
    """The scaling that the user stated, or else that in which they gave the images, or else 0-1."""
    if stated is None:
        return given or Scaling()
    wanted = _parse(stated, data)
    if given and given.offset < 0:  # normalised images need not reach from blank to full ink, and are not stretched
        slack = wanted.scale / 100
        if wanted.offset - slack <= given.offset and given.offset + given.scale <= wanted.offset + wanted.scale + slack:
            return given
    return wanted


def to_try(stated: str | None, data: Dataset) -> list[Scaling]:
    """The scaling that the user stated, or else the usual ones."""
    return [_parse(name, data) for name in (SCALINGS if stated is None else [stated])]


def _parse(name: str, data: Dataset) -> Scaling:
    if str(name) in _RANGES:
        return Scaling(name, *_RANGES[name])
    try:
        mean, deviation = _moments(data) if name == "standard" else map(float, str(name).split(","))
    except ValueError:
        mean = deviation = math.nan
    if not (abs(mean) < 1e6 and 1e-6 < deviation < 1e6):
        raise UserError(
            f"scaling must be one of {', '.join(SCALINGS)}, or MEAN,STD such as 0.1307,0.3081, not {name!r}."
        )
    return Scaling(name, 1 / deviation, -mean / deviation)


def _moments(data: Dataset) -> tuple[float, float]:
    """The mean and standard deviation of all training pixels, a part at a time: as floats they take a lot of room."""
    pixels, total, squares = data.pixels("train"), 0.0, 0.0
    for start in range(0, len(pixels), 1000):
        part = to_floats(pixels[start : start + 1000], data.peak)
        total, squares = total + float(part.sum()), squares + float((part**2).sum())
    mean = total / pixels.size
    return mean, math.sqrt(max(squares / pixels.size - mean**2, 0)) or 1.0

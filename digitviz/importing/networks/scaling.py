"""The range of pixel values that a network was trained on, and whether it scores as if that were true."""

import math
from typing import NamedTuple

import numpy as np
import torch
from torch.nn.functional import cross_entropy

from digitviz.datasets import Dataset, to_floats
from digitviz.errors import UserError
from digitviz.importing.networks import links
from digitviz.importing.networks.links import Link
from digitviz.run import Examples, scores_of

SCALINGS = {
    "0-1": "pixels from 0 to 1",
    "0-16": "pixels from 0 to 16",
    "0-255": "pixels from 0 to 255",
    "-1-1": "pixels from −1 to 1",
    "standard": "pixels less the data's mean, over its standard deviation",
}
AS_THEY_ARE = "0,1"  # the same numbers as "0-1", but taken on trust
SAMPLE = 500

_RANGES = {"0-1": (1.0, 0.0), "0-16": (16.0, 0.0), "0-255": (255.0, 0.0), "-1-1": (2.0, -1.0)}


class Scaling(NamedTuple):
    """A pixel from 0 to 1 reaches the network as pixel × scale + offset."""

    name: str
    scale: float
    offset: float

    @property
    def links(self) -> list[Link]:
        unchanged = (self.scale, self.offset) == (1, 0)
        return [] if unchanged else [links.plain("rescale", scale=self.scale, offset=self.offset)]

    @property
    def sentence(self) -> str:
        pixels = SCALINGS.get(self.name) or f"(pixel − {0 - self.offset / self.scale:g}) / {1 / self.scale:g}"
        return f"It is taken to have been trained on {pixels}."

    def apply(self, images: np.ndarray) -> np.ndarray:
        return images * self.scale + self.offset


def parse(name: str, data: Dataset) -> Scaling:
    if name in _RANGES:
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


def sample(data: Dataset) -> Examples:
    """Images on which to try an import. They are training images, so that the test images choose nothing."""
    train = Examples(data.pixels("train"), data.labels["train"], data.peak)
    return train[np.random.default_rng(0).permutation(len(train))[:SAMPLE]]


def trial(chain: list[Link], these: Examples, smoothing: float = 0) -> tuple[float, float]:
    """A chain's loss, and the share that it reads correctly."""
    _, height, width = these.pixels.shape
    scores, labels = scores_of(links.assemble(chain, (height, width)), these), torch.from_numpy(these.labels)
    loss = cross_entropy(scores, labels, label_smoothing=smoothing).nan_to_num(math.inf)
    return loss.item(), int((scores.argmax(1) == labels).sum()) / len(these)


def check(chain: list[Link], given: Scaling, data: Dataset) -> None:
    """Refuse if another usual scaling makes half the mistakes and gains five points: the network is not to blame."""
    if given.name == AS_THEY_ARE:
        return
    these = sample(data)
    _, right = trial(given.links + chain, these)
    if right > 0.95:
        return
    # Oversized pixels make a network surer of the same answers. Smoothed labels keep that from lowering the loss.
    others = sorted((*trial(parse(name, data).links + chain, these, smoothing=0.01), name) for name in SCALINGS)
    better = {name: share for _, share, name in others if share >= max(right + 0.05, (1 + right) / 2)}
    if better:
        best = next(iter(better))  # the one of lowest loss
        scores = ", ".join(f"{share:.1%} with {name}" for name, share in better.items())
        raise UserError(
            f"With scaling {given.name} this network reads {right:.1%} of {len(these)} training images, but {scores}. "
            f'It was probably trained on {SCALINGS[best]}: pass scaling="{best}" (--scaling={best}). '
            f"To keep pixels from 0 to 1 all the same, give the scaling as {AS_THEY_ARE}."
        )


def _moments(data: Dataset) -> tuple[float, float]:
    """The mean and standard deviation of all training pixels, a part at a time: as floats they take a lot of room."""
    pixels, total, squares = data.pixels("train"), 0.0, 0.0
    for start in range(0, len(pixels), 1000):
        part = to_floats(pixels[start : start + 1000], data.peak)
        total, squares = total + float(part.sum()), squares + float(np.square(part).sum())
    mean = total / pixels.size
    return mean, math.sqrt(max(squares / pixels.size - mean**2, 0)) or 1.0

"""The shuffle theorem on an image of four pixels, which is few enough to check by hand."""

import numpy as np

from digitviz.cache import Record, recorded
from digitviz.errors import UserError

type Four = tuple[int, ...]

PIXELS, WEIGHTS, ORDER = (1, 2, 3, 0), (-1, 3, 2, 1), (2, 0, 3, 1)
FILTER = (-1, 1)  # an edge detector: each pixel, less the one before it
LARGEST = 9


def parse_values(text: str) -> Four:
    try:
        values = tuple(map(int, text.replace("−", "-").replace(",", " ").split()))
    except ValueError:
        values = ()
    if len(values) != 4 or max(map(abs, values)) > LARGEST:
        raise UserError(f"x and w each take four whole numbers from −{LARGEST} to {LARGEST}, not {text[:40]!r}.")
    return values


def parse_order(text: str) -> Four:
    places = text.replace(",", " ").split()
    if sorted(places) != ["0", "1", "2", "3"]:
        raise UserError(f"The shuffle must list the places 0, 1, 2 and 3, once each, not {text[:40]!r}.")
    return tuple(map(int, places))


class FourPixels(Record):
    """Each is a matrix: images are columns, and a unit's weights are a row."""

    x: np.ndarray
    w: np.ndarray
    p: np.ndarray  # the permutation matrix: p @ x is x[order]
    c: np.ndarray  # the convolution: a row for each place of the filter

    @property
    def px(self) -> np.ndarray:
        return self.p @ self.x

    @property
    def wp(self) -> np.ndarray:
        """The weights that do to the shuffled image what `w` does to the natural one."""
        return self.w @ self.p.T

    @property
    def cp(self) -> np.ndarray:
        """The same for the convolution."""
        return self.c @ self.p.T

    @property
    def sums(self) -> tuple[int, int, int]:
        """As it was; with only the image shuffled; with the weights shuffled too."""
        return (self.w @ self.x).item(), (self.w @ self.px).item(), (self.wp @ self.px).item()

    @property
    def torn(self) -> int:
        """The rows of `cp` whose two weights are no longer neighbours."""
        return sum(int(np.ptp(np.flatnonzero(row)) > 1) for row in self.cp)


@recorded
def four_pixels(x: Four = PIXELS, w: Four = WEIGHTS, order: Four = ORDER) -> FourPixels:
    p = np.eye(4, dtype=int)[list(order)]
    c = np.array([np.roll([*FILTER, 0, 0], place) for place in range(3)])
    return FourPixels(np.array(x)[:, None], np.array(w)[None, :], p, c)

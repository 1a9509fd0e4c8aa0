"""The rows of the one table."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np


class Row(NamedTuple):
    what: str
    ours: str
    peer: str = ""
    target: str = ""

    def __str__(self) -> str:
        return f"| {' | '.join(self)} |"


def versus(what: str, ours: float, peer: float, unit: str, target: str) -> Row:
    """Seconds are better when fewer, and anything else when more."""
    times = peer / ours if unit == "s" else ours / peer
    return Row(what, f"{ours:.3g} {unit}, **{times:.1f}×**", f"{peer:.3g} {unit}", target)


def spread(seconds: Sequence[float]) -> str:
    middle, high = 1000 * np.percentile(seconds, [50, 95])
    return f"median {middle:.0f} ms, 95th percentile {high:.0f} ms"

"""Every colour that means something."""

import colorsys
from functools import cache

import numpy as np

_CLASSES = "#4269d0 #efb118 #ff725c #4fbfa8 #3ca951 #ff8ab7 #a463f2 #6fa8f5 #a9744f #c2185b".split()  # noqa: SIM905

# Lines and bars that are not classes. The stylesheet gives each a shade for light and for dark.
ACCENT, SECOND, MUTED = "var(--accent)", "var(--second)", "var(--muted)"

DIVERGING = ("#053061", "#2166ac", "#6bacd1", "#f7f7f7", "#e58368", "#b2182b", "#67001f")  # ColorBrewer's RdBu
GLOW = ("#14121f", "#45207a", "#a3307e", "#f1695c", "#fec27f", "#fcfdbf")  # for amounts from zero up
SERIES = ("#12a08f", "#3f8ae0", "#9b62ee", "#e2702a")  # each reads on light and on dark
NEGATIVE, POSITIVE = "#3f84c0", "#d0504a"  # the diverging scale's two sides, for bars
LEVELS = 63  # odd, so that zero has a level of its own


def class_colour(label: int) -> str:
    if label < len(_CLASSES):
        return _CLASSES[label]
    return "#" + bytes(round(255 * part) for part in colorsys.hls_to_rgb(label * 137.5 / 360 % 1, 0.55, 0.6)).hex()


CLASS_OF = {class_colour(label): label for label in range(64)}


@cache
def levels(stops: tuple[str, ...]) -> bytes:
    """A scale as LEVELS colours, each three bytes."""
    colours = np.array([list(bytes.fromhex(stop[1:])) for stop in stops])
    places = np.linspace(0, len(stops) - 1, LEVELS)
    channels = [np.interp(places, range(len(stops)), channel) for channel in colours.T]
    return np.column_stack(channels).round().astype(np.uint8).tobytes()


@cache
def level_colours(stops: tuple[str, ...]) -> list[str]:
    return [f"#{colour}" for colour in levels(stops).hex(" ", 3).split()]


def series(count: int) -> list[str]:
    """Colours for lines that come in an order, such as layers or runs."""
    return [level_colours(SERIES)[round(level)] for level in np.linspace(0, LEVELS - 1, count)]

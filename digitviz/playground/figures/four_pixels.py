"""Four pixels, shuffled: every matrix written out."""

from typing import Any

import numpy as np

from digitviz.cache import drawn
from digitviz.figures.toolkit.figure import Figure
from digitviz.figures.toolkit.markup import Html, card, note, tag
from digitviz.figures.toolkit.pixels import Scale
from digitviz.playground.four_pixels import FourPixels

X, W, P, C = (tag("i", letter) for letter in "xwPC")
PX, WP, CP = P + X, W + P + tag("sup", "T"), C + P + tag("sup", "T")


@drawn
def example(found: FourPixels, controls: Html | None = None) -> Figure:
    x, w, px, wp = found.x, found.w, found.px, found.wp
    natural, mismatched, _ = found.sums
    old = "Old weights" + (": here the same sum" if mismatched == natural else ": another sum")
    rows = zip(range(4), *(each.ravel().tolist() for each in (x, w, px, wp)), strict=True)
    return card(
        "four-pixels",
        "Four pixels, by hand",
        controls and tag("div.hint", controls),
        tag(
            "div.equations",
            _product("The shuffle is a matrix", (P, found.p), (X, x), PX),
            _product("A unit's sum", (W, w), (X, x)),
            _product(old, (W, w), (PX, px)),
            _product("Shuffled weights: the same sum", (WP, wp), (PX, px)),
        ),
        tag(
            "div.equations",
            _product("A convolution is a band", (C, found.c), (X, x)),
            _product("The shuffle tears it" if found.torn else "This order keeps it whole", (CP, found.cp), (PX, px)),
            tag("div.aside", _verdict(found)),
        ),
        rows=[("place", "x", "w", "shuffled x", "shuffled w"), *rows],
    )


def _verdict(found: FourPixels) -> Html:
    band = tag("p", C, " slides one filter, (−1, 1), along the pixels. After the shuffle, its job takes ", CP, ".")
    if not found.torn:
        return band + note("Neighbours are still neighbours in this order, so a filter of two weights still serves.")
    return band + note(
        f"In {found.torn} of its 3 rows the two weights are no longer neighbours, so no filter of two weights gives "
        "it. A dense layer can have any matrix, and a convolution only a band."
    )


def _product(title: str, left: tuple[Html, np.ndarray], right: tuple[Html, np.ndarray], name: Any = "") -> Html:
    product = _matrix(name, left[1] @ right[1])
    sides = _matrix(*left), tag("span", "×"), _matrix(*right), tag("span", "="), product
    return tag("div", tag("h4", title), tag("div.equation", sides))


def _matrix(name: Any, values: np.ndarray) -> Html:
    """The colours only help the eye to follow a number, so each matrix has its own scale."""
    scale, flat = Scale(3 * float(np.abs(values).max())), values.ravel()
    cells = [
        tag("span" if value else "span.zero", str(value).replace("-", "−"), style=f"background:{colour}")
        for value, colour in zip(flat.tolist(), scale.colours(flat), strict=True)
    ]
    return tag("div.factor", tag("div.numbers", cells, style=f"--across:{values.shape[1]}"), tag("span", name))

"""What the user says about a data set, beside its files."""

import math
import re
from dataclasses import dataclass

from digitviz.errors import UserError

MOST_SIDE = 64
MOST_CLASSES = 64


@dataclass(frozen=True)
class Options:
    """What a file may not say about itself."""

    classes: tuple[str, ...] = ()  # names, in the order of the labels
    label: str = ""  # a CSV's label column: "first", "last" or its name
    shape: tuple[int, int] | None = None  # height and width, where a row is not a square image
    seed: int = 0  # of the split

    def __post_init__(self) -> None:
        if self.shape and not all(2 <= side <= MOST_SIDE for side in self.shape):
            raise UserError(f"The shape's height and width must be from 2 to {MOST_SIDE}.")
        if self.seed < 0:
            raise UserError("The seed must be 0 or more.")

    def shape_of(self, pixels: int) -> tuple[int, int] | None:
        """The image that a row of so many pixels makes, if it makes one."""
        height, width = self.shape or (math.isqrt(pixels), math.isqrt(pixels))
        return (height, width) if height * width == pixels else None


def options_from(classes: str, label: str, shape: str, seed: int) -> Options:
    """Options from text as it was typed, where empty means not given."""
    names = tuple(name.strip() for name in classes.split(",")) if classes.strip() else ()
    if names and (not 2 <= len(names) <= MOST_CLASSES or not all(names)):
        raise UserError(f"Give 2 to {MOST_CLASSES} class names with one comma between each two, as in cat,dog,bird.")
    sides = re.fullmatch(r"(\d{1,9})\s*[xX×*,]\s*(\d{1,9})", shape.strip())
    if shape.strip() and not sides:
        raise UserError("Give the shape as height by width, as in 28x20.")
    return Options(names, label.strip(), (int(sides[1]), int(sides[2])) if sides else None, seed)

"""A room's pen strokes as plain arrays, so that a file can hold them without a pickle."""

import json
from dataclasses import dataclass

import numpy as np

from digitviz.errors import UserError


@dataclass(frozen=True, eq=False)
class Strokes:
    table: np.ndarray  # a row for each point, in the order in which they were drawn: drawing, stroke, x, y
    labels: np.ndarray  # of each drawing
    centred: bool  # the room's setting

    def __post_init__(self) -> None:
        if self.table.shape[1:] != (4,) or self.table.dtype.kind not in "iu":
            raise UserError("'strokes' must be rows of four whole numbers: drawing, stroke, x and y.")
        numbers = self.table[:, 0]
        if (numbers[1:] < numbers[:-1]).any() or not np.array_equal(np.unique(numbers), np.arange(len(self.labels))):
            raise UserError(
                f"'strokes' does not hold one drawing for each of the {len(self.labels):,} images, in order. "
                "Download the room again, or save the file without that array."
            )

    def drawings(self) -> list[str]:
        """Each as JSON, as the room has it."""
        return [
            json.dumps([stroke[:, 2:].tolist() for stroke in _grouped(drawing, 1)])
            for drawing in _grouped(self.table, 0)
        ]


def as_table(drawings: list[str]) -> np.ndarray:
    """The inverse of `Strokes.drawings`."""
    parts = [
        np.array([(drawing, stroke, x, y) for stroke, line in enumerate(json.loads(text)) for x, y in line], np.int16)
        for drawing, text in enumerate(drawings)
    ]
    return np.concatenate(parts)


def _grouped(rows: np.ndarray, column: int) -> list[np.ndarray]:
    """Split wherever this column changes."""
    return np.split(rows, np.flatnonzero(np.diff(rows[:, column])) + 1)

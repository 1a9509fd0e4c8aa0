"""Which pixels can reach each cell of a layer's maps, in any network."""

from typing import NamedTuple

import numpy as np
import torch

from digitviz.analysis.responses import last_map
from digitviz.cache import Record, measured
from digitviz.run import Run


class Field(NamedTuple):
    """A rectangle of pixels."""

    rows: slice
    columns: slice


class ReceptiveFields(Record):
    """Cells are counted along the rows of a map. A unit that has no map has one cell."""

    fields: list[Field]  # for each cell
    size: tuple[int, int]  # of the largest: a field at the image's edge may be cut short
    middle: int  # the cell that sees most, and of those the nearest to the map's centre
    are_whole: bool  # whether every cell sees the whole image

    def patch(self, image: np.ndarray, cell: int) -> np.ndarray:
        """What a cell sees of an image. Beyond the image's edge it is blank, so that all patches line up."""
        field = self.fields[cell]
        seen = image[field]
        missing = np.subtract(self.size, seen.shape)
        padding = [(gap, 0) if span.start == 0 else (0, gap) for span, gap in zip(field, missing, strict=True)]
        return np.pad(seen, padding)


@measured
@torch.no_grad()
def receptive_fields(run: Run, layer: str) -> ReceptiveFields:
    """NaN spreads to all that is computed from it. So spoil one row or column at a time, and see where it arrives."""
    height, width = run.model.shape
    images = torch.zeros(height + width, height, width)
    images[range(height), range(height), :] = torch.nan
    images[range(height, height + width), :, range(width)] = torch.nan
    values = run.model.values_at(images, last_map(run.model, layer))
    reached = values.isnan().any(1).reshape(len(images), -1).numpy()  # [row or column, cell]

    fields = [Field(_span(lines[:height]), _span(lines[height:])) for lines in reached.T]
    sizes = np.array([[span.stop - span.start for span in field] for field in fields])
    places = np.argwhere(np.ones(values.shape[2:] or (1, 1)))
    off_centre = np.abs(places - places.mean(0)).sum(1)
    middle = min(range(len(fields)), key=lambda cell: (-sizes[cell].prod(), off_centre[cell]))
    return ReceptiveFields(fields, tuple(sizes.max(0).tolist()), middle, bool((sizes == (height, width)).all()))


def _span(reached: np.ndarray) -> slice:
    """From the first to the last. If none is reached, something swallowed the NaN, and any might matter."""
    lines = np.flatnonzero(reached).tolist()
    return slice(lines[0], lines[-1] + 1) if lines else slice(0, len(reached))

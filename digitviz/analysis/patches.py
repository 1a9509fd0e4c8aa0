"""What excites a unit: the patches of test images that do so most, and an input that is optimised for it."""

import numpy as np
import torch

from digitviz.analysis.optimised import optimised_input
from digitviz.analysis.receptive_fields import Field, receptive_fields
from digitviz.analysis.responses import last_map, per_cell
from digitviz.analysis.units import selectivity
from digitviz.cache import Record, recorded
from digitviz.examples import Examples
from digitviz.run import Run


class Patches(Record):
    """One unit's, strongest first, and each from another image. There are none if no test image excites it."""

    indices: list[int]
    examples: Examples  # the whole images
    fields: list[Field]  # where in them the patches lie
    images: list[np.ndarray]
    responses: list[float]
    size: tuple[int, int]  # of the receptive field
    are_whole: bool  # whether the unit always sees the whole image


def top_patches(run: Run, layer: str, unit: int, most: int | None = None) -> Patches:
    found, seen = selectivity(run, layer), receptive_fields(run, layer)
    excited = np.flatnonzero(found.peaks[unit])[:most]
    indices, cells, peaks = (each[unit, excited].tolist() for each in (found.top, found.cells, found.peaks))
    examples = run.test[indices]
    images = [seen.patch(image, cell) for image, cell in zip(examples.images, cells, strict=True)]
    return Patches(indices, examples, [seen.fields[cell] for cell in cells], images, peaks, seen.size, seen.are_whole)


class Optimised(Record):
    patch: np.ndarray
    response: float


@recorded
@torch.no_grad()
def optimised_patch(run: Run, layer: str, unit: int) -> Optimised:
    image, seen = optimised_input(run, layer, unit), receptive_fields(run, layer)
    values = per_cell(run.model.values_at(torch.tensor(image[None]), last_map(run.model, layer)))
    return Optimised(seen.patch(image, seen.middle), float(values[0, unit, seen.middle]))

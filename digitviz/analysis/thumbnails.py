"""One picture for each unit: its weights if they are a picture of pixels, or else the patches that excite it most."""

import numpy as np

from digitviz.analysis.patches import top_patches
from digitviz.analysis.receptive_fields import receptive_fields
from digitviz.analysis.statistics import robust_limit
from digitviz.analysis.subject import Subject, subject
from digitviz.analysis.units import has_weights, noun, unshuffled, weight_images
from digitviz.cache import Record, measured, recorded
from digitviz.run import Run

BORDER = 0.4  # the grey of the lines round four patches


class Thumbnails(Record):
    subject: Subject
    layer: str
    noun: str
    units: tuple[int, ...]
    images: np.ndarray  # (units, height, width)
    are_weights: bool
    limit: float = 1  # of the colour scale: the same for every unit and epoch, so that weights can be seen to grow
    patch: tuple[int, int] | None = None  # the size of each, unless they are whole images

    @property
    def meaning(self) -> str:
        if self.are_weights:
            return "its weights"
        if self.patch:
            return "the four {}×{} patches of test images that excite it most".format(*self.patch)
        return "the four test images that excite it most (every pixel can reach it)"


@recorded
def thumbnails(run: Run, layer: str, units: tuple[int, ...], unshuffle: bool = False) -> Thumbnails:
    about = subject(run), layer, noun(run, layer), units
    if has_weights(run, layer):
        weights = weight_images(run)[list(units)]
        return Thumbnails(*about, unshuffled(run, weights) if unshuffle else weights, True, _limit(run.at(run.kept)))
    seen = receptive_fields(run, layer)
    mosaics = np.array([_mosaic(top_patches(run, layer, unit, 4).images, *seen.size) for unit in units])
    return Thumbnails(*about, mosaics, are_weights=False, patch=None if seen.are_whole else seen.size)


def _mosaic(patches: list[np.ndarray], height: int, width: int) -> np.ndarray:
    """Two by two. Where there are fewer than four, the rest is blank."""
    mosaic = np.zeros((2 * height + 3, 2 * width + 3), np.float16)
    mosaic[:: height + 1, :] = mosaic[:, :: width + 1] = BORDER
    for place, patch in enumerate(patches):
        row, column = divmod(place, 2)
        mosaic[1 + row * (height + 1) :, 1 + column * (width + 1) :][:height, :width] = patch
    return mosaic


@measured
def _limit(run: Run) -> float:
    return robust_limit(weight_images(run))

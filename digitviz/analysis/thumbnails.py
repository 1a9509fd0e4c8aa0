"""One picture for each unit: its weights if they are a picture of pixels, or else the images that excite it most."""

import numpy as np

from digitviz.analysis.statistics import robust_limit
from digitviz.analysis.subject import Subject, subject
from digitviz.analysis.units import has_weights, noun, selectivity, unshuffled, weight_images
from digitviz.cache import Record, measured, recorded
from digitviz.run import Run


class Thumbnails(Record):
    subject: Subject
    layer: str
    noun: str
    units: tuple[int, ...]
    images: np.ndarray  # (units, height, width)
    are_weights: bool
    limit: float = 1  # of the colour scale: the same for every unit and epoch, so that weights can be seen to grow

    @property
    def meaning(self) -> str:
        return "its weights" if self.are_weights else "the four test images that excite it most"


@recorded
def thumbnails(run: Run, layer: str, units: tuple[int, ...], unshuffle: bool = False) -> Thumbnails:
    about = subject(run), layer, noun(run, layer), units
    if has_weights(run, layer):
        weights = weight_images(run)[list(units)]
        return Thumbnails(*about, unshuffled(run, weights) if unshuffle else weights, True, _limit(run.at(run.kept)))
    found, (height, width) = selectivity(run, layer), run.model.shape
    mosaics = np.zeros((len(units), 2 * height, 2 * width), np.float16)
    for mosaic, unit in zip(mosaics, units, strict=True):
        if not found.silent[unit]:
            four = run.test[np.resize(found.top[unit], 4)].images
            mosaic[:] = four.reshape(2, 2, height, width).swapaxes(1, 2).reshape(mosaic.shape)
    return Thumbnails(*about, mosaics, are_weights=False)


@measured
def _limit(run: Run) -> float:
    return robust_limit(weight_images(run))

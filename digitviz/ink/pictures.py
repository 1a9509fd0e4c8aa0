"""Find the ink in a picture."""

import numpy as np
from PIL import Image, ImageOps

from digitviz.ink.sketch import Sketch


def sketch_of(picture: Image.Image) -> Sketch | None:
    grey = ImageOps.contain(ImageOps.exif_transpose(picture).convert("L"), (256, 256))
    ink = np.abs(np.asarray(grey) - np.median(grey))
    if ink.max() < 30:
        return None
    corner = (256 - np.array(grey.size)) / 512
    line = (np.argwhere(ink > ink.max() / 2)[:, ::-1] + 0.5) / 256 + corner
    return Sketch(line, lambda: Image.fromarray((ink * 255 / ink.max()).astype(np.uint8)), corner, 1 / 256)

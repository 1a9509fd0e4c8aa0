"""Pictures in a subfolder for each class, perhaps inside train/ and test/."""

import io
import os
from collections import Counter, defaultdict
from contextlib import suppress

import numpy as np
from PIL import Image

from digitviz.errors import UserError
from digitviz.importing.data.options import MOST_SIDE
from digitviz.importing.data.parts import Files, Part, Reading, blaming, quoted, split_of
from digitviz.ink.files import FORMATS, open_picture


def read_pictures(files: Files, reading: Reading) -> list[Part]:
    places = _places(list(files), reading)
    sizes = Counter(_size(files[name](), reading) for name in places)
    height, width = reading.options.shape or _shrunk(*sizes.most_common(1)[0][0])
    reading.spend("pixels", sum(max(h * w, height * width) * count for (h, w), count in sizes.items()))
    reading.note(f"Read {len(places):,} pictures in grey, each labelled by the name of its folder.")
    if resized := len(places) - sizes[height, width]:
        reading.note(f"Resized {resized:,} of them to {height}×{width}.")

    images, labels = defaultdict(list), defaultdict(list)
    for name, (split, label) in places.items():
        reading.check_time()
        with blaming(name):
            grey = _grey(open_picture(io.BytesIO(files[name]())))
        images[split].append(np.asarray(grey.resize((width, height), Image.Resampling.BOX)))
        labels[split].append(label)
    return [Part(split, split, np.stack(images[split]), np.array(labels[split], object)) for split in images]


def _places(names: list[str], reading: Reading) -> dict[str, tuple[str, str]]:
    """Each picture's split and class, from the folders below the one that they all share."""
    folders = [name.split("/")[:-1] for name in names]
    shared = len(os.path.commonprefix(folders))  # noqa: RUF071 (these are lists of folders, and not strings)
    tops = {top: split_of(top) for folder in folders for top in folder[shared : shared + 1]}
    places = {}
    for name, folder in zip(names, folders, strict=True):
        below = folder[shared:]
        split = tops[below.pop(0)] if below and all(tops.values()) else None
        if len(below) == 1:
            places[name] = split or "train", below[0]
        elif split == "test" and not below:
            reading.note("Left out the test pictures that are in no class's folder.")
        else:
            raise UserError(
                f"Cannot tell the class of {quoted(name)}. Give a folder or a zip with a subfolder for each of two "
                "or more classes, as in cat/1.png or train/cat/1.png."
            )
    if not places:
        raise UserError("The pictures are in no class's folder. Sort them, as in cat/1.png or train/cat/1.png.")
    return places


def _size(content: bytes, reading: Reading) -> tuple[int, int]:
    """Height and width, from the header alone. What is wrong with a damaged picture is said when it is decoded."""
    reading.check_time()
    with suppress(Exception), Image.open(io.BytesIO(content), formats=FORMATS) as picture:
        return picture.height, picture.width
    return MOST_SIDE, MOST_SIDE


def _shrunk(height: int, width: int) -> tuple[int, int]:
    factor = max(height / MOST_SIDE, width / MOST_SIDE, 1)
    return max(round(height / factor), 2), max(round(width / factor), 2)


def _grey(picture: Image.Image) -> Image.Image:
    """What is transparent becomes white paper. White strokes would vanish on that, so they are darkened first."""
    grey = picture.convert("L")
    if picture.mode != "RGBA":
        return grey
    alpha = picture.getchannel("A")
    shown = np.asarray(alpha) > 0
    if not shown.all() and (np.asarray(grey)[shown] > 200).all():
        grey = Image.new("L", grey.size, 0)
    return Image.composite(grey, Image.new("L", grey.size, 255), alpha)

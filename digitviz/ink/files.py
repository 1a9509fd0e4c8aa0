"""Any picture, in a file or already open, as a small upright one in plain colours."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from os import PathLike
from threading import Lock
from typing import IO

import numpy as np
import pillow_heif
from PIL import ExifTags, Image, ImageOps, UnidentifiedImageError

from digitviz.errors import UserError

MOST_PIXELS = 25_000_000  # phones save 12 or 24 million
SIDE = 1024  # pixels kept along the longer side
STRIP = 64  # rows
FORMATS = ("PNG", "JPEG", "WEBP", "HEIF", "GIF", "BMP", "TIFF")

_TOO_LARGE = f"The picture has more than {MOST_PIXELS:,} pixels. Crop it or save a smaller copy."
_decoding = Lock()  # a photo takes 100 MB or more to decode, so visitors take turns

pillow_heif.register_heif_opener(thumbnails=False, depth_images=False, aux_images=False)


def open_picture(file: str | PathLike[str] | IO[bytes]) -> Image.Image:
    """The picture in a file, upright and at most SIDE pixels each way."""
    with _as_user_errors(), Image.open(file, formats=FORMATS) as picture:
        _check_size(picture)
        picture.draft(None, (SIDE // 2, SIDE // 2))  # a JPEG can be decoded small
        return shrink(picture)


def shrink(picture: Image.Image) -> Image.Image:
    """An upright RGB or RGBA copy, at most SIDE pixels each way."""
    _check_size(picture)
    with _as_user_errors(), _decoding:
        picture.load()
        mode = "RGBA" if picture.has_transparency_data else "RGB"
        factor = math.ceil(max(picture.size) / SIDE)
        small = Image.new(mode, (math.ceil(picture.width / factor), math.ceil(picture.height / factor)))
        deep = picture.mode.startswith(("I", "F"))  # Pillow would clip these at 255, and not scale them
        peak = max(np.nanmax(np.asarray(strip)) for strip in _strips(picture, STRIP)) if deep else 255
        for place, strip in enumerate(_strips(picture, STRIP * factor)):
            plain = Image.fromarray(np.asarray(strip, np.float32) * (255 / float(peak or 1))) if deep else strip
            small.paste(_coloured(plain, mode).reduce(factor), (0, place * STRIP))
        small.getexif()[ExifTags.Base.Orientation] = picture.getexif().get(ExifTags.Base.Orientation, 1)
        return ImageOps.exif_transpose(small)


def _strips(picture: Image.Image, rows: int) -> Iterator[Image.Image]:
    """A few rows at a time, so that there is never a second full-size copy."""
    for top in range(0, picture.height, rows):
        yield picture.crop((0, top, picture.width, min(top + rows, picture.height)))


def _coloured(picture: Image.Image, mode: str) -> Image.Image:
    return (picture.convert("LA") if picture.mode == "La" else picture).convert(mode)


def _check_size(picture: Image.Image) -> None:
    if picture.width * picture.height > MOST_PIXELS:
        raise UserError(_TOO_LARGE)
    if not picture.width * picture.height:
        raise UserError("The picture has no pixels.")


@contextmanager
def _as_user_errors() -> Iterator[None]:
    try:
        yield
    except UserError:
        raise
    except Image.DecompressionBombError:
        raise UserError(_TOO_LARGE) from None
    except UnidentifiedImageError:
        raise UserError(f"The file is not a picture in one of these formats: {', '.join(FORMATS)}.") from None
    except Exception as error:  # each decoder fails in its own way
        if isinstance(error, OSError) and error.filename:
            raise UserError(f"Cannot open {error.filename}: {error.strerror}.") from None
        raise UserError(f"The picture is damaged: {str(error).strip().rstrip('.')}.") from None

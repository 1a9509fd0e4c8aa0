"""Open a picture file, or say why not."""

from os import PathLike
from typing import IO

import pillow_heif
from PIL import Image, UnidentifiedImageError

from digitviz.errors import UserError

MOST_PIXELS = 25_000_000
FORMATS = ("PNG", "JPEG", "WEBP", "HEIF", "GIF", "BMP", "TIFF")

pillow_heif.register_heif_opener()


def open_picture(file: str | PathLike[str] | IO[bytes]) -> Image.Image:
    try:
        picture = Image.open(file, formats=FORMATS)
        if picture.width * picture.height <= MOST_PIXELS:
            picture.load()
            return picture
    except UnidentifiedImageError:
        raise UserError("The file is not a picture.") from None
    except Exception as error:
        raise UserError(f"The picture cannot be read: {error}.") from None
    raise UserError(f"The picture has more than {MOST_PIXELS:,} pixels.")

"""Large files that a browser fetches once and keeps: plotly.js, and the test images that a scatter shows on hover.

A name covers all that is in its file. Each is made when it is first asked for, and compressed only once.
"""

import gzip
import weakref
from hashlib import sha256
from importlib import metadata, resources

import numpy as np

from digitviz.cache import measured
from digitviz.datasets import to_floats
from digitviz.examples import CHUNK
from digitviz.run import Run
from digitviz.server.internals import serve_beside_streamlits_files

FOLDER = "static/digitviz"
PLOTLY = f"plotly-{metadata.version('plotly')}.js"

_offered: dict[str, tuple[weakref.ref[np.ndarray], float]] = {}  # pixels and their peak, while a run has them


def plotly_address() -> str:
    return _address(PLOTLY)


def images_address(run: Run) -> str:
    """Of the test images, a byte to a pixel. Only somebody who has the data can work it out."""
    recipe, test = run.recipe, run.test
    about = run.data.cache_key, recipe.frame, recipe.shuffle, recipe.shuffle_seed, recipe.shuffle_share
    name = f"images-{sha256(repr(about).encode()).hexdigest()[:32]}"
    _offered[name] = weakref.ref(test.pixels, lambda _: _offered.pop(name, None)), test.peak
    return _address(name)


def _address(name: str) -> str:
    serve_beside_streamlits_files(FOLDER, _find)
    return f"./{FOLDER}/{name}"


def _find(name: str) -> tuple[bytes, str] | None:
    if name == PLOTLY:
        return _plotly(), "text/javascript"
    return (_images(name), "application/octet-stream") if name in _offered else None


@measured
def _plotly() -> bytes:
    return gzip.compress((resources.files("plotly") / "package_data" / "plotly.min.js").read_bytes(), 6)


@measured
def _images(name: str) -> bytes:
    held, peak = _offered[name]
    pixels = np.asarray(held())
    parts = (to_floats(pixels[start : start + CHUNK], peak).clip(0, 1) for start in range(0, len(pixels), CHUNK))
    return gzip.compress(b"".join((255 * part).round().astype(np.uint8).tobytes() for part in parts), 3)

"""Dataset, and the table of the data sets that ship in artifacts/."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from threading import Lock
from typing import Any

import numpy as np

from digitviz.cache import cached

_PACKAGE = Path(__file__).parent
APP = _PACKAGE / "app" if (_PACKAGE / "app" / "dashboard.py").exists() else _PACKAGE.parent  # a wheel, or a checkout
ARTIFACTS = APP / "artifacts"

SPLITS = ("train", "validation", "test")
DIGIT_NAMES = tuple("0123456789")


@dataclass(frozen=True, eq=False)
class Dataset:
    """Labelled grey images in splits. Pixels are kept as they were stored, from 0 (blank) to `peak` (ink)."""

    name: str
    fingerprint: str  # a digest of the content
    labels: dict[str, np.ndarray]  # by split; "validation" may be absent
    read: Callable[[str], np.ndarray]  # a split's pixels, (n, height, width); called once, when they are first needed
    peak: float
    classes: tuple[str, ...]
    about: str = ""  # what the images are, and whom to credit
    caveat: str = ""  # what a score on them cannot show
    one_set: bool = False  # there are only test images; "train" holds them again, for what is measured on that split
    _pixels: dict[str, np.ndarray] = field(default_factory=dict, repr=False, init=False)
    _reading: Lock = field(default_factory=Lock, repr=False, init=False)

    def pixels(self, split: str) -> np.ndarray:
        if split not in self._pixels:
            with self._reading:
                if split not in self._pixels:
                    self._pixels[split] = self.read(split)
        return self._pixels[split]

    def images(self, split: str) -> np.ndarray:
        """A split as floats from 0 to 1."""
        return to_floats(self.pixels(split), self.peak)

    @property
    def train_word(self) -> str:
        """What to call the images under "train"."""
        return "test" if self.one_set else "training"

    @property
    def shape(self) -> tuple[int, int]:
        _, height, width = self.pixels("test").shape
        return height, width

    @property
    def nbytes(self) -> int:
        return sum(self.pixels(split).nbytes + labels.nbytes for split, labels in self.labels.items())

    @property
    def cache_key(self) -> tuple[Any, ...]:
        """The words count too: two visitors may bring the same images in files of different names."""
        return self.fingerprint, self.peak, self.name, self.classes, self.about, self.caveat


def to_floats(pixels: np.ndarray, peak: float) -> np.ndarray:
    return np.divide(pixels, np.float32(peak), dtype=np.float32)


def from_file(path: Path, **details: Any) -> Dataset:
    """A data set in an .npz file with the keys x_train, y_train, x_test, y_test, and perhaps those of validation."""

    def read(split: str) -> np.ndarray:
        with np.load(path) as arrays:
            return arrays[f"x_{split}"]

    with np.load(path) as arrays:
        labels = {split: arrays[f"y_{split}"].astype(np.int64) for split in SPLITS if f"y_{split}" in arrays}
    if "fingerprint" not in details:
        with path.open("rb") as file:
            details["fingerprint"] = hashlib.file_digest(file, "sha256").hexdigest()
    return Dataset(labels=labels, read=read, **details)


BUILT_IN: dict[str, dict[str, Any]] = {
    "digits": {
        "peak": 16,
        "classes": DIGIT_NAMES,
        "about": "Handwritten digits collected by Alpaydin and Kaynak (UCI), as scikit-learn ships them.",
        "caveat": "The same 13 writers are mixed over all the splits, so the score says nothing of new writers.",
    },
    "mnist": {
        "peak": 255,
        "classes": DIGIT_NAMES,
        "about": "MNIST: handwritten digits prepared by LeCun, Cortes and Burges from NIST's data.",
        "caveat": "Every digit was scaled and centred beforehand, so the score says little of raw handwriting.",
    },
}


@cached({})  # visitors who arrive together must not each get a copy
def built_in(name: str) -> Dataset:
    return from_file(ARTIFACTS / f"{name}.npz", name=name, **BUILT_IN[name])

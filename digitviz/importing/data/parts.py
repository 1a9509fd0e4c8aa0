"""What every reader is given, and what it gives back."""

import re
import sys
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

import numpy as np

from digitviz.errors import UserError
from digitviz.importing.archives import TooLarge
from digitviz.importing.data.options import Options

type Files = dict[str, Callable[[], bytes]]  # a file's name, and how to get its content

_SPLIT_WORDS = {"train": "train(ing)?", "validation": "val(id(ation)?)?|dev", "test": "test(ing)?|t10k"}


@dataclass(frozen=True)
class Part:
    """Images and their labels, much as they were found."""

    source: str
    split: str
    images: np.ndarray  # a row each, or (n, height, width), perhaps with a channel axis
    labels: np.ndarray  # numbers, text or one-hot rows


@dataclass
class Reading:
    """One reading of a data set: its limits, and what has been learnt so far."""

    options: Options
    limits: dict[str, int] = field(default_factory=dict)
    spent: Counter[str] = field(default_factory=Counter)
    notes: list[str] = field(default_factory=list)  # sentences on how the files were understood
    classes: tuple[str, ...] = ()  # names that the files themselves give
    drawn: tuple[np.ndarray, np.ndarray] | None = None  # a room's `strokes` and `centring`, not yet checked
    start: float = field(default_factory=time.monotonic)

    def note(self, sentence: str) -> None:
        if sentence not in self.notes:
            self.notes.append(sentence)

    def left(self, what: str) -> int:
        return self.limits.get(what, sys.maxsize) - self.spent[what]

    def spend(self, what: str, amount: int) -> None:
        """Call this before the work that it counts."""
        self.spent[what] += amount
        if self.left(what) < 0:
            raise TooLarge(f"The data set is over the limit of {self.limits[what]:,} {what}.")

    def check_time(self) -> None:
        """A small picture can be slow to decode, and nothing in its header says so."""
        self.spend("seconds", int(time.monotonic() - self.start) - self.spent["seconds"])

    def count_members(self, zipped: bytes) -> None:
        """Merely listing a zip takes time and memory, so count the marks that begin its entries first."""
        self.spend("files", zipped.count(b"PK\x01\x02"))


def words(name: str) -> list[str]:
    """The words of a file's or an array's name: x_train, trainX and train-images.idx3 each have "train"."""
    return [word.lower() for word in re.findall(r"t10k|[A-Z]?[a-z]+|[A-Z]+(?![a-z])", name)]


def split_of(name: str) -> str | None:
    """The split that a name speaks of. Its last word on the matter counts: test/train.csv is for training."""
    said = [split for word in words(name) for split, pattern in _SPLIT_WORDS.items() if re.fullmatch(pattern, word)]
    return said[-1] if said else None


def quoted(text: object) -> str:
    """A user's text, short and on one line, to go in a message."""
    text = str(text)
    return repr(text if len(text) <= 60 else f"{text[:25]}…{text[-34:]}")


@contextmanager
def blaming(name: str) -> Iterator[None]:
    """Say which file a complaint is about."""
    try:
        yield
    except UserError as error:
        raise type(error)(f"{quoted(name)}: {error}") from None

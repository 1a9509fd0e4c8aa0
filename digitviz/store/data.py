"""Data sets by name: the built-in ones and the user's."""

from contextlib import suppress
from dataclasses import replace

import numpy as np
from cachetools import LRUCache

from digitviz import datasets
from digitviz.cache import cached
from digitviz.datasets import Dataset
from digitviz.errors import UserError
from digitviz.store import folders
from digitviz.store.strokes import Strokes


def load(name: str) -> Dataset:
    if name in datasets.BUILT_IN:
        return datasets.built_in(name)
    if name not in folders.data_names():
        raise UserError(f"There is no data set called {name!r}. There are: {', '.join(folders.data_names())}.")
    with folders.reading(folders.data_folder(name)) as about:
        return _load(str(folders.home()), name, about["fingerprint"])


@cached(LRUCache(4))
def _load(home: str, name: str, fingerprint: str) -> Dataset:
    """The arguments are the cache's key: a data set is held once, however many networks use it."""
    folder = folders.data_folder(name)
    with folders.reading(folder) as about:
        details = {key: about[key] for key in ("fingerprint", "peak", "about", "caveat", "one_set") if key in about}
        data = datasets.from_file(folder / "images.npz", name=name, classes=tuple(about["classes"]), **details)

    def read(split: str) -> np.ndarray:
        with folders.reading(folder):
            return data.read(split)

    if about.get("attached"):  # its files may go while a run still needs it
        return replace(data, read={split: read(split) for split in data.labels}.__getitem__)
    return replace(data, read=read)


def strokes_of(name: str) -> Strokes | None:
    """What a data set was drawn with, if it came from a room."""
    file = folders.data_folder(name) / "strokes.npz"
    if not file.exists():
        return None
    with folders.reading(file.parent), np.load(file) as arrays:
        return Strokes(arrays["table"], arrays["labels"], bool(arrays["centred"]))


def attach(data: Dataset) -> Dataset:
    """A network's data as the store has it. What is not there yet is stored, under a name made from its content."""
    name = f"custom-{data.fingerprint[:8]}"
    for known in (data.name, name):
        with suppress(UserError):
            if (stored := load(known)).fingerprint == data.fingerprint:
                return stored
    save(data := replace(data, name=name), attached=True)
    return data


def save(data: Dataset, attached: bool = False, strokes: Strokes | None = None) -> None:
    """Add a data set to the shared list, under its name."""
    folders.check_free(data.name)
    arrays: dict = {f"x_{split}": data.pixels(split) for split in data.labels}
    arrays |= {f"y_{split}": labels for split, labels in data.labels.items()}
    with folders.writing(folders.data_folder(data.name)) as draft:
        np.savez(draft / "images.npz", **arrays)
        if strokes:
            np.savez(draft / "strokes.npz", **vars(strokes))
        details = {key: getattr(data, key) for key in ("fingerprint", "peak", "classes", "about", "caveat", "one_set")}
        folders.write_about(draft, details | {"attached": attached})

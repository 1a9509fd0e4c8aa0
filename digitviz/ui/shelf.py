"""The networks and data that a visitor can choose: those in the store, and their own, which nobody else sees."""

import gc
from contextlib import suppress
from pathlib import Path
from threading import Condition, Lock
from typing import Any
from weakref import WeakKeyDictionary

import streamlit as st
from cachetools import LRUCache, cached

from digitviz.datasets import Dataset
from digitviz.errors import UserError
from digitviz.experiments.relatives import arranged_like
from digitviz.recipe import Recipe
from digitviz.run import Run
from digitviz.store import data as stored_data
from digitviz.store import folders, runs

# No stored name has a dot, so these can never hide one.
OWN_NETWORK, OWN_DATA = "my.network", "my.data"
OWN_BYTES = 200 << 20  # for all visitors together
OWN_RUNS = 6  # for each visitor
LOADED_BYTES = 100 << 20

_held: WeakKeyDictionary[Run | Dataset, int] = WeakKeyDictionary()
_holding = Lock()


def _size(thing: Run | Dataset) -> int:
    if isinstance(thing, Run):
        return 4 * thing.model.size * len(thing.epochs)
    return sum(thing.pixels(split).nbytes for split in thing.labels)


# A network that is larger than the whole budget still gets a place, or every click would load it again.
@cached(LRUCache(LOADED_BYTES, lambda run: min(_size(run), LOADED_BYTES // 2)), condition=Condition())
def _load(folder: Path, written: int) -> Run:
    return runs.load(folder.name)


def _own() -> dict[str, Any]:
    return st.session_state.setdefault("own", {})


def is_own(name: str) -> bool:
    return name in _own()


def find(name: str) -> Run | None:
    """The network of this name, if there is one. A damaged one raises."""
    if isinstance(own := _own().get(name), Run):
        return own
    try:
        folder = folders.network_folder(name)
        written = folder.stat().st_mtime_ns
    except (UserError, OSError):
        return None
    return _load(folder, written)


def network(name: str) -> Run:
    if (run := find(name)) is None:
        raise UserError(f"The network {name} is not on this server.")
    return run


def find_trained(recipe: Recipe, data: Dataset) -> Run | None:
    """A damaged run counts as absent, so that training it again mends it."""
    with suppress(UserError):
        return find(runs.name_for(recipe, data))
    return None


def network_names() -> list[str]:
    return folders.network_names() + [name for name, own in _own().items() if isinstance(own, Run)]


def networks(*including: Run | None) -> list[Run]:
    """Every named network that opens, and the given ones."""
    found = {}
    for name in network_names():
        with suppress(UserError):
            found[name] = network(name)
    return list((found | {run.name: run for run in including if run}).values())


def on_same_data(run: Run, *including: Run | None) -> list[Run]:
    return [other for other in networks(run, *including) if other.data.fingerprint == run.data.fingerprint]


def alike(run: Run) -> list[Run]:
    """The networks that get the very same test images as this one."""
    return [other for other in on_same_data(run) if arranged_like(other.recipe, run.recipe) == other.recipe]


def data_names() -> list[str]:
    return folders.data_names() + [OWN_DATA] * is_own(OWN_DATA)


def data(name: str) -> Dataset:
    return _own()[name] if name == OWN_DATA and is_own(name) else stored_data.load(name)


def keep(thing: Run | Dataset) -> None:
    """Hold something in memory for this visitor alone, in place of their last of that name."""
    with _holding:
        if sum(_held.values()) + _size(thing) > OWN_BYTES:
            gc.collect()  # let go of what belonged to visitors who have left
        if sum(_held.values()) + _size(thing) > OWN_BYTES:
            raise UserError(
                f"Visitors' own networks and data have filled the server's limit of {OWN_BYTES >> 20} MB. "
                "Try again later. The commands digitviz add-network and digitviz add-data have no limit."
            )
        _held[thing] = _size(thing)
    own = _own()
    own[thing.name] = thing
    for name in [name for name in own if name.startswith(folders.CACHED)][:-OWN_RUNS]:
        del own[name]

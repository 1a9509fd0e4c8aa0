"""The networks and data that a visitor can choose: those in the store, and their own, which nobody else sees."""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from digitviz.ui import visitors

from digitviz.cache import loaded
from digitviz.datasets import Dataset
from digitviz.errors import UserError
from digitviz.recipe import Recipe
from digitviz.relatives import arranged_like
from digitviz.run import Run
from digitviz.store import data as stored_data
from digitviz.store import folders, runs
from digitviz.store.folders import OWN_DATA


@loaded
def _load(folder: Path, written: int, version: tuple[int, int] | None) -> Run:
    return runs.load(folder.name)


def shared(name: str) -> Run:
    """A network that everybody can see."""
    if unsaved := loaded.get(name):  # see jobs.training
        return unsaved
    try:
        folder = folders.network_folder(name)
        written = folder.stat().st_mtime_ns
    except (UserError, OSError):
        raise UserError(f"The network {name[:60]} is not on this server.") from None
    return _load(folder, written, folders.version(folder))


def network(name: str) -> Run:
    return own if isinstance(own := visitors.own(name), Run) else shared(name)


def find_trained(recipe: Recipe, data: Dataset) -> Run | None:
    """A damaged run counts as absent, so that training it again mends it."""
    with suppress(UserError):
        return network(runs.name_for(recipe, data))
    return None


def still_there(names: Iterable[str]) -> list[Run]:
    found = []
    for name in filter(None, names):
        with suppress(UserError):
            found.append(network(name))
    return found


def own_networks() -> list[Run]:
    return [thing for thing in visitors.current().things.values() if isinstance(thing, Run)]


def shared_networks(*including: Run | None) -> list[Run]:
    """Every named network that opens, and the given ones."""
    found = {}
    for name in folders.network_names():
        with suppress(UserError):
            found[name] = shared(name)
    return list((found | {run.name: run for run in including if run}).values())


def on_same_data(run: Run, *including: Run | None) -> list[Run]:
    others = shared_networks(*own_networks(), run, *including)
    return [other for other in others if other.data.fingerprint == run.data.fingerprint]


def alike(run: Run) -> list[Run]:
    """The networks that get the very same test images as this one."""
    return [other for other in on_same_data(run) if arranged_like(other.recipe, run.recipe) == other.recipe]


def data_names() -> list[str]:
    return folders.data_names() + ([OWN_DATA] if visitors.own(OWN_DATA) else [])


def data(name: str) -> Dataset:
    return own if isinstance(own := visitors.own(name), Dataset) else stored_data.load(name)

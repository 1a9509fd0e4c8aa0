"""Runs on disk: about.json beside weights.safetensors. The only writer of run files."""

import functools
import hashlib
import json
import logging
import uuid
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy
import safetensors.torch
from filelock import FileLock

from digitviz.datasets import Dataset
from digitviz.errors import UserError
from digitviz.networks import Network, Weights, blueprints
from digitviz.recipe import IMPORTED, SHIPPED, Recipe
from digitviz.run import Epoch, Run, Trace
from digitviz.store import data as stored_data
from digitviz.store import folders
from digitviz.training import trainer

CACHE_BYTES = 500 << 20
WEIGHTS, TRACE, MEASUREMENTS = "weights.safetensors", "trace.safetensors", "measurements.safetensors"


def load(name: str) -> Run:
    folder = folders.network_folder(name)
    if not folder.is_dir():
        raise UserError(f"There is no network called {name!r}. There are: {', '.join(folders.network_names())}.")
    while True:
        version = folders.version(folder)
        try:
            return _read(folder, name)
        except UserError:
            if folders.version(folder) == version:  # or else it was replaced meanwhile
                raise


def _file(folder: Path, about: dict[str, Any], name: str) -> Path:
    """A run that replaced another has a prefix to its files' names, since for a moment both lay in the folder."""
    return folder / (about.get("prefix", "") + name)


def _read(folder: Path, name: str) -> Run:
    with folders.reading(folder) as about:
        recipe = Recipe(**about["recipe"])
        data = stored_data.load(recipe.data)
        if data.fingerprint != about["data_fingerprint"]:
            raise UserError(f"{name} was trained on other images than those now called {recipe.data}.")
        packed = _as_saved(_file(folder, about, WEIGHTS), about["weights_sha256"])
        snapshots: dict[int, Weights] = {}
        for key, values in safetensors.torch.load(packed).items():
            epoch, parameter = key.split("/")
            snapshots.setdefault(int(epoch), {})[parameter] = values
        model = _network(about, recipe, data, snapshots.pop(about["kept"]))
        history = tuple(Epoch(**row) for row in about["history"])
        trace = None
        if digest := about.get("trace_sha256"):
            arrays = safetensors.numpy.load(_as_saved(_file(folder, about, TRACE), digest))
            trace = Trace(arrays["losses"], arrays["gradients"], bool(arrays["repeated"]))
        clock = about.get("clock", "epoch")
        run = Run(recipe, data, model, name, about["kept"], history, snapshots, about["origin"], clock, trace)
        run.measurements.update(_measurements_in(folder, about))
        return run


def _as_saved(path: Path, digest: str) -> bytes:
    if hashlib.sha256(packed := path.read_bytes()).hexdigest() != digest:
        raise ValueError("not the file that was saved")
    return packed


def _network(about: dict[str, Any], recipe: Recipe, data: Dataset, weights: Weights) -> Network:
    if about["format"] > 1:
        return blueprints.restore(about["network"], weights)
    chain = blueprints.from_format_1(about, weights)
    if recipe.architecture == IMPORTED:
        return chain
    ours = trainer.untrained(recipe, data, seed=None)
    return blueprints.restore(ours.blueprint | {"scores": blueprints.describe(chain)["scores"]}, weights)


def _measurements_in(folder: Path, about: dict[str, Any]) -> dict[str, np.ndarray]:
    """They only save time, so any that are damaged or belong to other weights are left to be measured again."""
    if not (path := _file(folder, about, MEASUREMENTS)).exists():
        return {}
    packed, described = path.read_bytes(), dict(about)
    if described.pop("measurements_sha256", None) != _seal(packed, described):
        logging.getLogger(__name__).warning("%s is damaged, so %s will be measured again.", path, folder.name)
        return {}
    return safetensors.numpy.load(packed)


def _seal(packed: bytes, about: dict[str, Any]) -> str:
    """A digest of some measurements together with all that they were measured on."""
    described = {key: value for key, value in about.items() if key != "format"}
    return hashlib.sha256(packed + json.dumps(described, sort_keys=True).encode()).hexdigest()


def save(run: Run, name: str, replace: bool = False) -> Run:
    """Add a run to the shared list. With `replace`, under `folders.locked`, it may take the place of an added one."""
    replace = replace and name in folders.added_networks()
    if not replace:
        folders.check_free(name)
    write(run, folders.network_folder(name), replace)
    return run.renamed(name)


def write(run: Run, folder: Path, replace: bool = False) -> None:
    run = run.at(run.kept)
    snapshots = {**run.snapshots, run.kept: run.model.state_dict()}
    packed = safetensors.torch.save(
        {f"{epoch}/{name}": values.contiguous() for epoch in run.epochs for name, values in snapshots[epoch].items()}
    )
    measurements, trace = _packed(run.measurements.copy()), run.trace and _packed(run.trace._asdict())
    about = {
        "recipe": asdict(run.recipe),
        "data_fingerprint": run.data.fingerprint,
        "weights_sha256": hashlib.sha256(packed).hexdigest(),
        "trace_sha256": trace and hashlib.sha256(trace).hexdigest(),
        "origin": run.origin,
        "parameters": run.model.size,  # this and the score are for `digitviz list`, which opens no weights
        "test_correct": round(trainer.evaluate(run.model, run.test)[1] * len(run.test)),
        "test_size": len(run.test),
        "network": blueprints.describe(run.model),
        "kept": run.kept,
        "history": [row._asdict() for row in run.history],
        "clock": run.clock,
        "prefix": f"{uuid.uuid4().hex[:8]}-" if replace else "",
    }
    with folders.writing(folder, replace) as draft:
        _file(draft, about, WEIGHTS).write_bytes(packed)
        _file(draft, about, MEASUREMENTS).write_bytes(measurements)
        if trace:
            _file(draft, about, TRACE).write_bytes(trace)
        folders.write_about(draft, {**about, "measurements_sha256": _seal(measurements, about)})


def _packed(arrays: dict[str, Any]) -> bytes:
    return safetensors.numpy.save({key: np.array(array, order="C") for key, array in arrays.items()})


def name_for(recipe: Recipe, data: Dataset) -> str:
    """A shipped recipe's name, or else a digest of all that decides a run: recipe, data, architecture and code."""
    for name, shipped in SHIPPED.items():
        if recipe == shipped and _still_opens(name):
            return name
    key = json.dumps([asdict(recipe), data.fingerprint, _training_code()])
    return folders.CACHED + hashlib.sha256(key.encode()).hexdigest()[:16]


@functools.cache
def _still_opens(name: str) -> bool:
    """A shipped network does not, once its architecture has been edited."""
    with suppress(UserError):
        return bool(load(name))
    return False


@functools.cache
def _training_code() -> str:
    """A digest of the source that turns a recipe into weights, so that whoever edits it gets new runs."""
    package = Path(__file__).parents[1]
    sources = [
        package / "examples.py",
        package / "run.py",
        package / "sampling.py",
        package / "transforms.py",
        *package.glob("training/*.py"),
        *package.glob("networks/**/*.py"),
    ]
    return hashlib.sha256(b"".join(path.read_bytes() for path in sorted(sources))).hexdigest()


def find(recipe: Recipe, data: Dataset) -> Run | None:
    """The recipe's run, if it is shipped or cached. A damaged one counts as absent."""
    with suppress(UserError):
        return load(name_for(recipe, data))
    return None


def cache(run: Run) -> Run:
    """Keep an unnamed run, and drop the oldest others until the cache is within its bound."""
    name = name_for(run.recipe, run.data)
    if name in SHIPPED:
        return load(name)
    folder = folders.network_folder(name)
    try:
        folder.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(folder.parent / ".lock"):
            if find(run.recipe, run.data) is None:
                if folder.exists():
                    folders.delete(folder)
                write(run, folder)
                _trim(folder.parent)
    except OSError as error:
        raise UserError(f"Could not save the run: {error.strerror}. Make room, or set DIGITVIZ_HOME.") from error
    return run.renamed(name)


def _trim(cache_folder: Path) -> None:
    newest_first = sorted(cache_folder.glob(f"{folders.CACHED}*/"), key=lambda folder: -folder.stat().st_mtime_ns)
    total = 0
    for place, folder in enumerate(newest_first):
        total += sum(path.stat().st_size for path in folder.glob("*"))
        if total > CACHE_BYTES and place > 0:
            folders.delete(folder)

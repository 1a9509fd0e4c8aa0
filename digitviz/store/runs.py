"""Runs on disk: about.json beside weights.safetensors. The only writer of run files."""

import hashlib
import json
from contextlib import suppress
from dataclasses import asdict, replace
from pathlib import Path

import safetensors.numpy
import safetensors.torch
from filelock import FileLock

from digitviz.datasets import Dataset
from digitviz.errors import UserError
from digitviz.networks import Network, Step, Weights
from digitviz.recipe import SHIPPED, Recipe
from digitviz.run import Epoch, Run
from digitviz.store import data as stored_data
from digitviz.store import folders
from digitviz.training import trainer

CACHE_BYTES = 500 << 20


def load(name: str) -> Run:
    folder = folders.network_folder(name)
    if not folder.is_dir():
        raise UserError(f"There is no network called {name!r}. There are: {', '.join(folders.network_names())}.")
    with folders.reading(folder) as about:
        recipe = Recipe(**about["recipe"])
        data = stored_data.load(recipe.data)
        if data.fingerprint != about["data_fingerprint"]:
            raise UserError(f"{name} was trained on other images than those now called {recipe.data}.")
        packed = (folder / "weights.safetensors").read_bytes()
        if hashlib.sha256(packed).hexdigest() != about["weights_sha256"]:
            raise ValueError("not the weights that were saved")
        snapshots: dict[int, Weights] = {}
        for key, values in safetensors.torch.load(packed).items():
            epoch, parameter = key.split("/")
            snapshots.setdefault(int(epoch), {})[parameter] = values
        empty = Network([Step(**step) for step in about["steps"]], tuple(about["shape"]))
        model = empty.with_weights(snapshots.pop(about["kept"]))
        history = tuple(Epoch(**row) for row in about["history"])
        notes = folder / "notes.safetensors"
        noted = safetensors.numpy.load(notes.read_bytes()) if notes.exists() else {}
        return Run(recipe, data, model, name, about["kept"], history, snapshots, about["origin"], noted)


def save(run: Run, name: str) -> Run:
    """Add a run to the shared list. Nothing is ever overwritten."""
    folders.check_free(name)
    write(run, folders.network_folder(name))
    return replace(run, name=name)


def write(run: Run, folder: Path) -> None:
    snapshots = {**run.snapshots, run.kept: run.model.state_dict()}
    packed = safetensors.torch.save(
        {f"{epoch}/{name}": values.contiguous() for epoch in run.epochs for name, values in snapshots[epoch].items()}
    )
    notes = {key: values.copy(order="C") for key, values in run.notes.copy().items()}
    about = {
        "recipe": asdict(run.recipe),
        "data_fingerprint": run.data.fingerprint,
        "weights_sha256": hashlib.sha256(packed).hexdigest(),
        "origin": run.origin,
        "parameters": run.model.size,  # this and the score are for `digitviz list`, which opens no weights
        "test_correct": round(trainer.evaluate(run.model, run.test)[1] * len(run.test)),
        "test_size": len(run.test),
        "shape": run.model.shape,
        "steps": [asdict(step) for step in run.model.steps],
        "kept": run.kept,
        "history": [row._asdict() for row in run.history],
    }
    with folders.writing(folder) as draft:
        (draft / "weights.safetensors").write_bytes(packed)
        if notes:
            (draft / "notes.safetensors").write_bytes(safetensors.numpy.save(notes))
        folders.write_about(draft, about)


def name_for(recipe: Recipe, data: Dataset) -> str:
    """A shipped recipe's name, or else a digest of the recipe, the data's content and the format."""
    for name, shipped in SHIPPED.items():
        if recipe == shipped:
            return name
    key = json.dumps([folders.FORMAT, asdict(recipe), data.fingerprint])
    return folders.CACHED + hashlib.sha256(key.encode()).hexdigest()[:16]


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
    return replace(run, name=name)


def _trim(cache_folder: Path) -> None:
    newest_first = sorted(cache_folder.glob(f"{folders.CACHED}*/"), key=lambda folder: -folder.stat().st_mtime_ns)
    total = 0
    for place, folder in enumerate(newest_first):
        total += sum(path.stat().st_size for path in folder.glob("*"))
        if total > CACHE_BYTES and place > 0:
            folders.delete(folder)

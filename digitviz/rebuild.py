"""Make everything in artifacts/ but MNIST again: `python -m digitviz.rebuild [--keep-weights] [NAME ...]`."""

import argparse
import shutil

import numpy as np
from sklearn.datasets import load_digits
from sklearn.model_selection import train_test_split

from digitviz import datasets
from digitviz.analysis.confidence import measure_confidence
from digitviz.analysis.embedding import PIXELS, components
from digitviz.analysis.optimised import optimised_inputs
from digitviz.analysis.tsne import tsne_places
from digitviz.analysis.units import ablations, has_weights, measure_all
from digitviz.playground.robustness import measure_attacks
from digitviz.playground.shift import offset_map
from digitviz.recipe import SHIPPED
from digitviz.run import Run
from digitviz.server import process
from digitviz.store import folders, runs
from digitviz.training.trainer import train

WITH_TSNE = ("digits-mlp", "mnist-linear", "mnist-mlp", "mnist-cnn")


def split_digits() -> dict[str, np.ndarray]:
    """scikit-learn's 8×8 digits. They ship as a file because importing scikit-learn costs a server 120 MB."""
    digits = load_digits()
    x, y = digits.images.astype(np.uint8), digits.target.astype(np.uint8)
    arrays = {}
    for split, share in (("test", 0.2), ("validation", 0.25)):
        x, arrays[f"x_{split}"], y, arrays[f"y_{split}"] = train_test_split(
            x, y, test_size=share, stratify=y, random_state=0
        )
    return {"x_train": x, "y_train": y, **arrays}


def measure_everything(run: Run) -> None:
    """Every slow measurement that a page might ask for, so that no lecture waits for one."""
    offset_map(run)
    measure_attacks(run)
    measure_confidence(run)
    components(run, PIXELS)
    for epoch in map(run.at, run.epochs):
        measure_all(epoch)
        for layer in run.model.layers:
            components(epoch, layer)
        for hidden in run.model.hidden:
            ablations(epoch, hidden.name)
            if not has_weights(run, hidden.name):
                optimised_inputs(epoch, hidden.name)


def measure_tsne(run: Run) -> None:
    """Of every layer at every epoch, so that Play never stops at a button."""
    tsne_places(run, PIXELS)
    for epoch in map(run.at, run.epochs):
        for layer in run.model.layers:
            tsne_places(epoch, layer)


def rebuild(names: list[str], keep_weights: bool) -> None:
    # Stored runs know their data by this file's digest, so one that is there stays byte for byte.
    if not (path := datasets.ARTIFACTS / "digits.npz").exists():
        np.savez_compressed(path, allow_pickle=False, **split_digits())
    for name in () if keep_weights else names:  # all first, since an attack is measured on the other networks too
        _write(train(SHIPPED[name], datasets.built_in(SHIPPED[name].data)), name)
    for name in names:
        run = runs.load(name)
        run.measurements.clear()
        measure_everything(run)
        if name in WITH_TSNE:
            measure_tsne(run)
        _write(run, name)
        print(name, "rebuilt", flush=True)


def _write(run: Run, name: str) -> None:
    folder = folders.network_folder(name)
    shutil.rmtree(folder, ignore_errors=True)
    runs.write(run, folder)


if __name__ == "__main__":
    process.make_reproducible()
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=list(SHIPPED))
    parser.add_argument("--keep-weights", action="store_true", help="train nothing, and only measure again")
    rebuild(**vars(parser.parse_args()))

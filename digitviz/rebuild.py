"""Make everything in artifacts/ but MNIST again: `python -m digitviz.rebuild [NAME ...]`."""

import shutil
import sys

import numpy as np
from sklearn.datasets import load_digits
from sklearn.model_selection import train_test_split

from digitviz import datasets
from digitviz.analysis.embedding import PIXELS, components, layers_of
from digitviz.analysis.units import absences, measure_all
from digitviz.experiments.shift import offset_map
from digitviz.recipe import SHIPPED
from digitviz.run import Run
from digitviz.store import folders, runs
from digitviz.training.trainer import train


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


def take_notes(run: Run) -> None:
    """Every slow measurement that a page might ask for, so that no lecture waits for one."""
    measure_all(run)
    offset_map(run)
    for hidden in run.model.hidden:
        absences(run, hidden.name)
    for layer in layers_of(run):
        for epoch in [run.kept] if layer == PIXELS else run.epochs:
            components(run, layer, epoch)


def rebuild(names: list[str]) -> None:
    # Stored runs know their data by this file's digest, so one that is there stays byte for byte.
    if not (path := datasets.ARTIFACTS / "digits.npz").exists():
        np.savez_compressed(path, allow_pickle=False, **split_digits())
    for name in names:
        run = train(SHIPPED[name], datasets.built_in(SHIPPED[name].data))
        take_notes(run)
        folder = folders.network_folder(name)
        shutil.rmtree(folder, ignore_errors=True)
        runs.write(run, folder)
        print(name, "rebuilt", flush=True)


if __name__ == "__main__":
    rebuild(sys.argv[1:] or list(SHIPPED))

"""Time and extra memory of each step for the quickest MNIST MLP: as it is, and with ten times the images or units."""

import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from multiprocessing import get_context
from pathlib import Path
from typing import Any

import numpy as np
import psutil

import digitviz
from benchmarks.table import Row
from benchmarks.training import QUICK_MLP
from digitviz.analysis import embedding, mistakes, neighbours, scatter, units
from digitviz.importing import data as data_files
from digitviz.importing import networks as network_files
from digitviz.playground import shift
from digitviz.training.trainer import train


def measured(work: Callable[[], Any]) -> tuple[str, Any]:
    process, finished = psutil.Process(), threading.Event()
    sizes = [process.memory_info().rss]

    def watch() -> None:
        while not finished.wait(0.01):
            sizes.append(process.memory_info().rss)

    threading.Thread(target=watch).start()
    start = time.perf_counter()
    result = work()
    finished.set()
    return f"{time.perf_counter() - start:.2f} s, +{(max(sizes) - sizes[0]) / 1e6:.0f} MB", result


def steps(images: int, width: int) -> dict[str, str]:
    mnist, found = digitviz.load_data("mnist"), {}
    with tempfile.TemporaryDirectory() as folder:
        path, weights = Path(folder, "data.npz"), Path(folder, "weights.safetensors")
        arrays = {f"x_{split}": mnist.pixels(split) for split in mnist.labels} | {
            f"y_{split}": y for split, y in mnist.labels.items()
        }
        np.savez(path, **{key: np.concatenate([values] * images) for key, values in arrays.items()})
        found["Import the data"], data = measured(lambda: data_files.from_path(path, "more", data_files.Options()))
        found["Train"], run = measured(lambda: train(replace(QUICK_MLP, widths=(width,)), data))
        weights.write_bytes(network_files.export(run))
        works = {
            "Import the network": lambda: network_files.from_file(weights, weights.name, data, trusted=True),
            "Confusion matrix": lambda: mistakes.confusion(run),
            "Dead units": lambda: units.activity(run, "hidden1"),
            "What units answer to": lambda: units.selectivity(run, "hidden1"),
            "Every unit's importance": lambda: units.ablations(run, "hidden1"),
            "PCA": lambda: embedding.embed(run, "hidden1"),
            "Overlap of two classes": lambda: scatter.overlap(scatter.scatter(run, scatter.Plane("hidden1")), 4, 9),
            "A turned test set": lambda: shift.right_by_class(run, shift.Disturbance(degrees=20)),
            "Index the nearest images": lambda: neighbours.nearest(data, run.test[:1].images[0]),
        }
        return found | {name: measured(work)[0] for name, work in works.items()}


def rows() -> Iterator[Row]:
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as pool:
        usual, more_images, more_units = pool.map(steps, (1, 10, 1), (128, 128, 1280))
    for name in usual:
        yield Row(name, f"{usual[name]} · 10× images: {more_images[name]} · 10× units: {more_units[name]}")

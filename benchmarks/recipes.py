"""Candidates for the recipe of mnist-mlp, on validation images alone: `python -m benchmarks.recipes`."""

from dataclasses import replace
from statistics import mean

import numpy as np

import digitviz
from benchmarks.table import Row
from digitviz.analysis.units import weight_images
from digitviz.examples import examples
from digitviz.recipe import SHIPPED
from digitviz.run import Run
from digitviz.server import process

SEEDS, HELD_OUT = (1, 2, 3), 10_000
CANDIDATES = [  # optimiser, epochs, rate, weight decay
    ("adam", 4, 0.02, 0.07),
    ("momentum", 4, 0.4, 2e-4),
    ("momentum", 10, 0.2, 2e-4),
    ("momentum", 10, 0.4, 2e-4),
    ("momentum", 20, 0.2, 3e-4),
]


def mistakes(run: Run) -> int:
    return round((1 - run.history[-1].watched_accuracy) * HELD_OUT)


def border(run: Run) -> float:
    """The mean size of the first weights where there is hardly ever ink, over their size where there often is."""
    inked = (examples(run.data, run.recipe, "validation").pixels > 0).mean(0)
    sizes = np.abs(weight_images(run)).mean(0)
    return float(sizes[inked < 0.02].mean() / sizes[inked > 0.2].mean())


if __name__ == "__main__":
    process.make_reproducible()
    print(Row("Recipe", "Wrong on validation", "Mean", "Border"), Row(*["---"] * 4), sep="\n")
    for optimiser, epochs, rate, decay in CANDIDATES:
        recipe = replace(SHIPPED["mnist-mlp"], optimiser=optimiser, epochs=epochs, rate=rate, weight_decay=decay)
        runs = [digitviz.train(replace(recipe, seed=seed, validation=HELD_OUT)) for seed in SEEDS]
        wrong, what = list(map(mistakes, runs)), f"`{optimiser}`, {epochs} epochs, rate {rate}, decay {decay}"
        print(
            Row(what, " / ".join(map(str, wrong)), f"{mean(wrong):.0f}", f"{mean(map(border, runs)):.2f}"), flush=True
        )

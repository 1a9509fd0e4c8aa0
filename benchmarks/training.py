"""Time to a trained network, against the lesson's scikit-learn calls, with the data already in memory."""

import time
import warnings
from collections.abc import Callable, Iterator
from dataclasses import replace
from statistics import median
from typing import Any

import numpy as np
import torch
from sklearn.linear_model import LogisticRegression
from sklearn.neural_network import MLPClassifier

import digitviz
from benchmarks.table import Row, versus
from digitviz.analysis.responses import score
from digitviz.playground import seeds, shift
from digitviz.recipe import SHIPPED, Recipe
from digitviz.run import examples

SEEDS = (11, 12, 13)  # no recipe was tuned on these


def timed(work: Callable[[], Any]) -> tuple[float, Any]:
    start = time.perf_counter()
    result = work()
    return time.perf_counter() - start, result


def ours(recipe: Recipe) -> tuple[float, str]:
    """The median time, and each seed's mistakes."""
    found = [timed(lambda seed=seed: digitviz.train(replace(recipe, seed=seed))) for seed in SEEDS]
    return median(seconds for seconds, _ in found), " / ".join(f"{score(run).wrong:,}" for _, run in found)


def peer(name: str) -> tuple[float, str]:
    recipe, data = SHIPPED[name], digitviz.load_data("mnist")
    train, test = (examples(data, recipe, split) for split in ("train", "test"))
    x, x_test = (split.pixels.reshape(len(split), -1) / 255 for split in (train, test))

    def fit() -> Any:
        if recipe.architecture == "linear":
            return LogisticRegression(C=0.01, max_iter=200).fit(x, train.labels)
        model = MLPClassifier((128,), random_state=0)
        if recipe.frame:
            return model.fit(x, train.labels)
        for _ in range(20):
            model.partial_fit(x, train.labels, classes=range(10))
        return model

    with warnings.catch_warnings(action="ignore"):
        seconds, model = timed(fit)
    return seconds, f"{(model.predict(x_test) != test.labels).sum():,}"


def multiply_rate() -> float:
    """The floating-point operations a second of a large float32 product: the better of torch's and NumPy's."""
    square = np.random.default_rng(0).random((3000, 3000), np.float32)
    both = [square, torch.from_numpy(square)]
    return 2 * len(square) ** 3 / min(timed(lambda a=a: a @ a)[0] for a in both for _ in range(4))


def rows() -> Iterator[Row]:
    targets = {"mnist-mlp": "10×, 221 wrong", "mnist-linear": "6×", "mnist-mlp-shifted": "", "mnist-linear-shifted": ""}
    yield Row("Train `digits-mlp`", f"{ours(Recipe())[0]:.2f} s", target="0.5 s")
    seconds, _ = timed(lambda: seeds.many_seeds(SHIPPED["digits-mlp-shuffled"], digitviz.load_data("digits"), 100))
    yield Row("200 trainings of `digits-mlp`", f"{seconds:.1f} s", target="5 s")
    seconds, _ = timed(lambda: shift.offset_map(replace(digitviz.load("mnist-mlp"))))
    yield Row("The map of 81 shifts for `mnist-mlp`", f"{seconds:.1f} s", target="2 s")
    mine, theirs = {}, {}
    for name, target in targets.items():
        theirs[name], mine[name] = peer(name), ours(SHIPPED[name])
        row = versus(f"Train `{name}`", mine[name][0], theirs[name][0], "s", target)
        yield row._replace(ours=f"{row.ours}; {mine[name][1]} wrong", peer=f"{row.peer}; {theirs[name][1]} wrong")
    yield versus(
        "Those four together", *(sum(seconds for seconds, _ in side.values()) for side in (mine, theirs)), "s", "10×"
    )
    equal, _ = ours(
        replace(SHIPPED["mnist-mlp"], epochs=20, batch_size=200, rate=0.001, schedule="constant", weight_decay=0)
    )
    row = versus("Equal work: 20 epochs of Adam at batch 200", equal, peer("mnist-mlp")[0], "s", "3×")
    operations, most = 20 * 60_000 * 2 * (2 * 784 * 128 + 3 * 128 * 10), multiply_rate()
    yield row._replace(ours=f"{row.ours}; {operations / equal / most:.0%} of the machine's {most / 1e9:.0f} GFLOPS")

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
from threadpoolctl import threadpool_limits
from torch import nn
from torch.utils.data import DataLoader, TensorDataset

import digitviz
from benchmarks.table import Row, versus
from digitviz.analysis.responses import score
from digitviz.examples import examples
from digitviz.playground import seeds, shift
from digitviz.recipe import SHIPPED, Recipe

SEEDS = (11, 12, 13)  # no recipe was tuned on these
# The shipped MLPs train for longer, so that their weights show strokes. These reach the peers' scores soonest.
QUICK_MLP = replace(SHIPPED["mnist-mlp"], optimiser="adam", epochs=4, rate=0.02, weight_decay=0.07)
QUICKEST = {"mnist-mlp": QUICK_MLP, "mnist-mlp-shifted": replace(QUICK_MLP, frame=36, epochs=8)}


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


def cost_of_watching(loop: str, clock: str) -> float:
    """The time in `record` as a share of the rest of three epochs of a 784-128-10 MLP, by plain SGD at batch 64."""
    data = digitviz.load_data("mnist")
    x, y = torch.from_numpy(data.images("train")), torch.from_numpy(data.labels["train"])
    model = nn.Sequential(nn.Flatten(), nn.Linear(784, 128), nn.ReLU(), nn.Linear(128, 10))
    optimiser, log = torch.optim.SGD(model.parameters(), 0.1), digitviz.watch(model)
    recording, start = 0.0, time.perf_counter()
    for _ in range(3):
        slices = ((x[rows], y[rows]) for rows in torch.randperm(len(y)).split(64))
        for images, labels in DataLoader(TensorDataset(x, y), 64, shuffle=True) if loop == "DataLoader" else slices:
            optimiser.zero_grad()
            nn.functional.cross_entropy(model(images), labels).backward()
            optimiser.step()
            if clock == "step":
                recording += timed(log.record)[0]
        if clock == "epoch":
            recording += timed(log.record)[0]
    return recording / (time.perf_counter() - start - recording)


def rows() -> Iterator[Row]:
    targets = {"mnist-mlp": "10×, 221 wrong", "mnist-linear": "6×", "mnist-mlp-shifted": "", "mnist-linear-shifted": ""}
    yield Row("Train `digits-mlp`", f"{ours(Recipe())[0]:.2f} s", target="0.5 s")
    seconds, _ = timed(lambda: seeds.many_seeds(SHIPPED["digits-mlp-shuffled"], digitviz.load_data("digits"), 100))
    yield Row("200 trainings of `digits-mlp`", f"{seconds:.1f} s", target="5 s")
    seconds, _ = timed(lambda: shift.offset_map(replace(digitviz.load("mnist-mlp"))))
    yield Row("The map of 81 shifts for `mnist-mlp`", f"{seconds:.1f} s", target="2 s")
    for clock in ("epoch", "step"):
        with threadpool_limits(1):
            costs = [f"+{cost_of_watching(loop, clock):.1%} with {loop}" for loop in ("DataLoader", "slicing")]
        yield Row(f"`watch` an MNIST MLP, with a record at every {clock}", "; ".join(costs), target="15%")
    mine, theirs = {}, {}
    for name, target in targets.items():
        theirs[name], mine[name] = peer(name), ours(QUICKEST.get(name, SHIPPED[name]))
        what = f"Train `{name}`" + (", by its quickest recipe" if name in QUICKEST else "")
        row = versus(what, mine[name][0], theirs[name][0], "s", target)
        yield row._replace(ours=f"{row.ours}; {mine[name][1]} wrong", peer=f"{row.peer}; {theirs[name][1]} wrong")
    yield versus(
        "Those four together", *(sum(seconds for seconds, _ in side.values()) for side in (mine, theirs)), "s", "10×"
    )
    equal, _ = ours(replace(QUICK_MLP, epochs=20, batch_size=200, rate=0.001, schedule="constant", weight_decay=0))
    row = versus("Equal work: 20 epochs of Adam at batch 200", equal, peer("mnist-mlp")[0], "s", "3×")
    operations, most = 20 * 60_000 * 2 * (2 * 784 * 128 + 3 * 128 * 10), multiply_rate()
    yield row._replace(ours=f"{row.ours}; {operations / equal / most:.0%} of the machine's {most / 1e9:.0f} GFLOPS")

"""Train a recipe, and keep its history."""

import math
from array import array
from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import count

import numpy as np
import torch
from torch.linalg import vector_norm
from torch.nn.functional import cross_entropy

from digitviz import networks, transforms
from digitviz.datasets import Dataset
from digitviz.errors import UserError
from digitviz.examples import Examples, examples, scores_of, split_sizes, watched_split
from digitviz.networks import Network, Weights
from digitviz.recipe import Recipe
from digitviz.run import Epoch, Run, Trace
from digitviz.training.batches import steps_per_epoch
from digitviz.training.descent import Diverged, descend

TRAIN_SAMPLE = 2000  # the training curve is measured on at most this many images
SNAPSHOT_BYTES = 4_500_000  # what a run may spend on its timeline
MOST_SNAPSHOTS = 40
DESCENT_ONLY = {"dropout", "augment", "init_scale"}


@dataclass
class Progress:
    """A run so far. A watcher gets it many times a second, and may stop the run by raising."""

    done: float = 0  # from 0 to 1
    history: list[Epoch] = field(default_factory=list)
    model: Network | None = None  # the one being trained: its weights keep changing


type Watcher = Callable[[Progress], None]


def untrained(recipe: Recipe, data: Dataset, seed: int | None) -> Network:
    if data.one_set:
        raise UserError(f"Nothing can be trained on {data.name}, which has only test images. Give data=(train, test).")
    if recipe.architecture == "linear" and (idle := recipe.changes_from(Recipe()).keys() & DESCENT_ONLY):
        raise UserError(f"A linear network is solved for from zero weights, in no steps, so it has no {min(idle)}.")
    model = networks.build(recipe, transforms.input_shape(data.shape, recipe), len(data.classes), seed)
    for weights in model.parameters():
        weights.detach().mul_(recipe.init_scale)
    return model


def train(recipe: Recipe, data: Dataset, watch: Watcher = lambda progress: None) -> Run:
    """Keeps the epoch of lowest validation loss. With no validation images it keeps the last: tests choose nothing."""
    model = untrained(recipe, data, recipe.seed)
    validated = "validation" in split_sizes(data, recipe)
    training = examples(data, recipe, "train")
    history_row = evaluator(training, examples(data, recipe, watched_split(data, recipe)))
    progress = Progress(model=model)
    snapshots: dict[int, Weights] = {}
    measures = array("f")  # of each step: its loss, then the size of each layer's gradient

    def record(epoch: int) -> None:
        row = history_row(epoch, model.eval())
        if not np.isfinite(row).all():
            raise Diverged(recipe)
        progress.history.append(row)
        snapshots[epoch] = model.snapshot()
        watch(progress)

    if recipe.architecture == "linear":
        kept = _solve(recipe, model, training, record, progress, measures)
    else:
        kept, timeline = 0, _timeline(recipe.epochs, model.size)
        record(0)
        steps = steps_per_epoch(recipe, len(training))
        weights = [model.get_parameter(layer.weights) for layer in model.layers.values() if layer.weights]
        for step, loss in enumerate(descend(model, recipe, training, [recipe.seed]), start=1):
            measures.extend([loss, *(0 if each.grad is None else vector_norm(each.grad).item() for each in weights)])
            progress.done = step / (steps * recipe.epochs)
            if step % steps:
                watch(progress)
                continue
            record(step // steps)
            kept = int(best_epoch([row.watched_loss for row in progress.history[1:]], validated))
            for epoch in snapshots.keys() - timeline - {kept}:
                del snapshots[epoch]
    trained = model.with_weights(snapshots.pop(kept))
    table = np.array(measures).reshape(-1, 1 + sum(bool(layer.weights) for layer in trained.layers.values()))
    trace = Trace(table[:, 0], table[:, 1:])
    return Run(recipe, data, trained, kept=kept, history=tuple(progress.history), snapshots=snapshots, trace=trace)


def best_epoch(losses: list | np.ndarray, validated: bool) -> np.ndarray:
    """The epoch to keep, given the watched losses from epoch 1 on, shape (epochs, ...)."""
    return np.argmin(losses, axis=0) + 1 if validated else np.full(np.shape(losses)[1:], len(losses))


def evaluator(training: Examples, watched: Examples) -> Callable[[int, Network], Epoch]:
    """A function that measures one row of a history."""
    sample = training[:: math.ceil(len(training) / TRAIN_SAMPLE)]
    return lambda number, model: Epoch(number, *evaluate(model, sample), *evaluate(model, watched))


def evaluate(model: Network, these: Examples) -> tuple[float, float]:
    """Mean loss, and the share read correctly."""
    scores, labels = scores_of(model, these), torch.from_numpy(these.labels)
    return cross_entropy(scores, labels).item(), int((scores.argmax(1) == labels).sum()) / len(labels)


def _timeline(epochs: int, parameters: int) -> set[int]:
    """The epochs whose weights are worth keeping: all that fit, or else more of the early ones, where most changes."""
    room = min(SNAPSHOT_BYTES // (4 * parameters), MOST_SNAPSHOTS)
    if epochs < room:
        return set(range(epochs + 1))
    return {0, epochs, *np.geomspace(1, epochs, max(room - 1, 0)).round().astype(int).tolist()}


def _solve(
    recipe: Recipe,
    model: Network,
    training: Examples,
    record: Callable[[int], None],
    progress: Progress,
    measures: array,
) -> int:
    """Solve a linear network. Its "epochs" are the solver's passes: 0, 1, 2, 4, ... and the last are recorded."""
    from digitviz.training.logistic import solve  # SciPy's optimisers are slow to import, and rarely needed

    passes, last = count(1), 0

    def after_pass(weights: Weights, loss: float, gradient: float) -> None:
        nonlocal last
        measures.extend([loss, gradient])
        last = next(passes)
        model.load_state_dict(weights)
        progress.done = last / (last + 10)  # nobody knows how many passes it will take
        if last.bit_count() == 1:
            record(last)

    model.load_state_dict({name: values * 0 for name, values in model.state_dict().items()})
    record(0)
    solve(training, model.first.units, recipe.c, after_pass)
    if last.bit_count() > 1:
        record(last)
    return last

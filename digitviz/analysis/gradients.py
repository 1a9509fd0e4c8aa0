"""What was measured in a run's steps, and what that says of a run that failed to learn."""

import math

import numpy as np

from digitviz.analysis.units import activity
from digitviz.analysis.wording import counted, percent, rounded
from digitviz.cache import Record, recorded
from digitviz.relatives import title
from digitviz.run import Run

LOSS_POINTS, GRADIENT_POINTS = 1100, 120  # the most that a chart draws
VANISHING = 100  # times smaller in the first layer than in the last


class Series(Record):
    """Values by step. A long run's are averaged, `stride` steps at a time."""

    steps: np.ndarray  # the last of each
    values: np.ndarray
    stride: int

    @classmethod
    def of(cls, values: np.ndarray, most: int) -> "Series":
        stride = math.ceil(len(values) / most)
        starts = np.arange(0, len(values), stride)
        ends = np.minimum(starts + stride, len(values))
        return cls(ends, np.add.reduceat(values, starts, dtype=float) / (ends - starts), stride)


class Gradients(Record):
    network: str  # its title
    solved: bool  # if so, a step is one of the solver's passes over all the images
    repeated: bool
    losses: Series
    sizes: dict[str, Series]  # by layer
    spreads: dict[str, tuple[float, float]]  # the deviation of each layer's weights, at the start and at the end


def _layers(run: Run) -> list[str]:
    return [layer.name for layer in run.model.layers.values() if layer.weights]


@recorded
def gradients(run: Run) -> Gradients | None:
    if run.trace is None or not len(run.trace.losses):
        return None
    first, last = run.model_at(run.epochs[0]), run.model_at(run.epochs[-1])
    each = zip(_layers(run), run.trace.gradients.T, strict=True)
    return Gradients(
        title(run),
        run.recipe.architecture == "linear",
        run.trace.repeated,
        Series.of(run.trace.losses, LOSS_POINTS),
        {name: Series.of(sizes, GRADIENT_POINTS) for name, sizes in each},
        {name: (first.weight(name).numpy().std(), last.weight(name).numpy().std()) for name in _layers(run)},
    )


@recorded
def diagnosis(run: Run) -> list[str]:
    """What the measurements show, if the run got less than half way from guessing to reading everything."""
    labels = run.data.labels["test"]
    halfway = (1 + np.bincount(labels).max() / len(labels)) / 2
    kept = [row for row in run.history if row.number == run.kept]
    if not gradients(run) or kept[0].watched_accuracy >= halfway:
        return []
    last = run.history[-1]
    if last.train_accuracy >= halfway:
        return [
            f"By the end it reads {percent(last.train_accuracy)} of its training images, but "
            f"{percent(last.watched_accuracy)} of the {run.watched} images: what it learned does not carry over."
        ]
    return ([*_overshoot(run), *_lost_gradient(run), *_idle_units(run)] or [_progress(run)]) + _handicaps(run)


def _overshoot(run: Run) -> list[str]:
    assert run.trace
    start, peak, blind = run.history[0].train_loss, run.trace.losses.max(), math.log(len(run.data.classes))
    if start > 3 * blind:
        return [
            f"The loss starts at {rounded(start)}, against {blind:.2f} for a blind guess: the weights are too large."
        ]
    if peak > 2 * max(start, run.trace.losses[0]):
        return [f"A batch's loss shot up from {start:.2f} to {rounded(peak)}: the steps overshoot."]
    return []


def _lost_gradient(run: Run) -> list[str]:
    assert run.trace
    names, sizes = _layers(run), run.trace.gradients
    moving = np.flatnonzero(sizes[:, 0])
    if not len(moving):
        return [f"The gradient of {names[0]} is exactly zero in every step, so the images teach it nothing."]
    if moving[-1] < 0.9 * len(sizes) - 1:
        return [f"The gradient of {names[0]} is exactly zero after step {moving[-1] + 1:,}."]
    first, last = np.median(sizes[:, [0, -1]], axis=0)
    if last > VANISHING * first > 0:
        return [
            f"The gradient shrinks on its way back, from {rounded(last)} at the output to {rounded(first)} at "
            f"{names[0]} in a typical step, so the first weights hardly learn."
        ]
    return []


def _idle_units(run: Run) -> list[str]:
    for layer in run.model.hidden:
        if 2 * (idle := len(activity(run, layer.name).dead)) >= layer.units:
            return [f"{layer.activation.idle.capitalize()} units in {layer.name}: {idle:,} of {layer.units:,}."]
    return []


def _progress(run: Run) -> str:
    losses = [row.train_loss for row in run.history]
    earlier, fall = losses[(len(losses) - 1) * 3 // 4], f"from {losses[0]:.2f} to {losses[-1]:.2f}"
    if run.recipe.architecture == "linear":
        return f"Its loss goes {fall}, and these are the best weights that a linear network can have at this C."
    if losses[-1] > 0.99 * losses[0]:
        return f"A gradient reaches the first layer, but the training loss has hardly fallen: it goes {fall}."
    still = earlier - losses[-1] > 0.1 * (losses[0] - losses[-1])
    return f"The training loss goes {fall}, and {'is still falling' if still else 'has levelled off'} at the end."


def _handicaps(run: Run) -> list[str]:
    """What the recipe itself has put in the way."""
    recipe, first = run.recipe, run.model.first.name
    weights = run.model.weight(first)
    found = {
        f"{percent(recipe.label_noise, 0)} of its training labels are random.": recipe.label_noise,
        f"Its training images move by up to {counted(recipe.augment, 'pixel')}.": recipe.augment,
        f"All the units of {first} have the same weights.": len(weights) > 1 and weights.allclose(weights[:1]),
    }
    return [words for words, holds in found.items() if holds]

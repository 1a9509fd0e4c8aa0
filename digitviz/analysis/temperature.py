"""Temperature scaling: one number that divides every score, fitted on validation images and never on test images."""

import math

import torch
from torch import Tensor

from digitviz.analysis.responses import sweep
from digitviz.analysis.wording import counted
from digitviz.cache import Record, measured
from digitviz.examples import Examples, examples
from digitviz.recipe import IMPORTED
from digitviz.run import Run

COLDEST, HOTTEST = 0.01, 100.0


class Temperature(Record):
    value: float | None  # None if none can be fitted
    verdict: str  # what it was fitted on, or why there is none


def scores_on(run: Run, these: Examples) -> Tensor:
    """(images, classes), before softmax. A class that a model masks with −∞ gets the lowest finite score."""
    return torch.cat(list(sweep(these, run.model))).nan_to_num()


def fit_temperature(scores: Tensor, labels: Tensor) -> float | None:
    """The T for which softmax(scores / T) has the least cross-entropy, if there is one from COLDEST to HOTTEST.

    The loss is convex in 1/T, so bisection finds where its slope is zero.
    """
    gaps = scores.double() - scores.double().gather(1, labels[:, None])  # from the right class's score

    def slope(temperature: float) -> float:
        return float(((gaps / temperature).softmax(1) * gaps).sum())

    low, high = COLDEST, HOTTEST
    if not slope(low) > 0 > slope(high):
        return None
    for _ in range(30):
        middle = math.sqrt(low * high)
        low, high = (middle, high) if slope(middle) > 0 else (low, middle)
    return middle


@measured
def temperature(run: Run) -> Temperature:
    imported = run.recipe.architecture == IMPORTED
    if run.watched != "validation":
        remedy = (
            "Open it on data with a validation split that it was not trained on."
            if imported
            else "To hold some out, set Validation under More settings on Train."
        )
        return Temperature(
            None, f"No temperature: it has no validation images, and test images must not choose one. {remedy}"
        )

    held_out = examples(run.data, run.recipe, "validation")
    scores, labels = scores_on(run, held_out), torch.tensor(held_out.labels).long()
    images = counted(len(held_out), "validation image")
    if value := fit_temperature(scores, labels):
        caveat = " It holds only if the network was not trained on them." if imported else ""
        return Temperature(value, f"The temperature, {value:.2f}, was fitted on {images}, unshifted.{caveat}")
    if (scores == scores[:, :1]).all():
        reason = "it gives every class the same score, and dividing changes nothing"
    elif (scores.argmax(1) == labels).all():
        reason = f"it makes no mistake on its {images}, so the fit would ask for total certainty"
    else:
        reason = f"on its {images} the best one is not between {COLDEST:g} and {HOTTEST:g}, as when a network guesses"
    return Temperature(None, f"No temperature: {reason}.")

"""A network's answer to one image, and the units that decided it."""

from dataclasses import replace

import numpy as np
import torch
from torch import Tensor

from digitviz.analysis.subject import Subject, subject
from digitviz.analysis.thumbnails import Thumbnails, thumbnails
from digitviz.cache import Record, recorded
from digitviz.networks import PIXELS, Network
from digitviz.run import Run

DECIDING = 6  # units that are shown


class Reading(Record):
    subject: Subject
    image: np.ndarray  # as the first layer gets it
    scores: np.ndarray
    probabilities: np.ndarray
    answer: int
    label: int | None
    rival: int  # the right class if the answer is wrong, or else the runner-up
    # How much each unit of the last hidden layer (each pixel, if none) favours the answer over the rival.
    contributions: np.ndarray | None  # None where they would not add up to the gap
    deciding: Thumbnails | None  # the units that contribute most


def explain(run: Run, image: np.ndarray, label: int | None = None) -> Reading:
    found = read(run.model, subject(run), image, label)
    if not run.model.hidden or (parts := found.contributions) is None:
        return found
    units = tuple(unit for unit in np.argsort(-parts)[:DECIDING].tolist() if parts[unit] > 0)
    return replace(found, deciding=thumbnails(run, run.model.hidden[-1].name, units))


@torch.enable_grad()
def read(model: Network, about: Subject, image: np.ndarray, label: int | None) -> Reading:
    """Without pictures of the deciding units, which need a run."""
    last = []

    def follow(values: Tensor) -> Tensor:
        last.append(values.detach().requires_grad_())
        return last[0]

    x = torch.tensor(image[None], dtype=torch.float32)
    scores = model.activations(x, ["output"], {model.hidden[-1].name if model.hidden else PIXELS: follow})["output"][0]
    answer, runner_up = scores.argsort(descending=True, stable=True)[:2].tolist()
    rival = runner_up if label in (None, answer) else int(label or 0)

    contributions = None
    if model.structure.ends_linearly:  # so value × slope is exactly each unit's part in the gap
        (slopes,) = torch.autograd.grad(scores[answer] - scores[rival], last)
        parts = (last[0].detach() * slopes)[0].numpy()
        contributions = parts.reshape(len(parts), -1).sum(1) if model.hidden else parts[0]

    return Reading(
        about,
        image,
        scores=scores.detach().numpy(),
        probabilities=scores.detach().softmax(0).numpy(),
        answer=answer,
        label=label,
        rival=rival,
        contributions=contributions,
        deciding=None,
    )


@recorded
def explain_test_image(run: Run, index: int) -> Reading:
    one = run.test[[index]]
    return explain(run, one.images[0], int(one.labels[0]))

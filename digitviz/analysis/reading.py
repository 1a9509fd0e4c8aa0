"""One image's way through a network, and what decided the answer."""

import numpy as np
import torch

from digitviz.analysis.subject import Subject, subject
from digitviz.analysis.thumbnails import Thumbnails, thumbnails
from digitviz.analysis.units import main_layers
from digitviz.cache import Record, recorded
from digitviz.networks import PIXELS, Network
from digitviz.run import Run

DECIDING = 6  # units that are shown


class Reading(Record):
    subject: Subject
    image: np.ndarray  # as the first layer gets it
    hidden: dict[str, np.ndarray]  # by layer: (units,), or (units, height, width)
    depth: int  # the number of hidden layers, of which a deep network's reading holds only some
    scores: np.ndarray
    probabilities: np.ndarray
    answer: int
    label: int | None
    rival: int  # the right class if the answer is wrong, or else the runner-up
    # How much each unit of the last hidden layer (each pixel, if none) favours the answer over the rival.
    contributions: np.ndarray | None  # None where they would not add up to the gap
    deciding: Thumbnails | None  # the units that contribute most


def explain(run: Run, image: np.ndarray, label: int | None = None) -> Reading:
    model = run.model
    x = torch.tensor(image[None], dtype=torch.float32)
    with torch.no_grad():
        *hidden, (_, scores) = model.activations(x, [*main_layers(model), "output"]).items()
    answer, runner_up = np.argsort(-scores[0].numpy(), kind="stable")[:2].tolist()
    rival = runner_up if label in (None, answer) else int(label or 0)

    contributions = _contributions(model, x, answer, rival) if model.structure.ends_linearly else None
    deciding = None
    if hidden and contributions is not None:
        units = tuple(unit for unit in np.argsort(-contributions)[:DECIDING].tolist() if contributions[unit] > 0)
        deciding = thumbnails(run, model.hidden[-1].name, units)

    outputs = {name: output[0].numpy() for name, output in hidden}
    return Reading(
        subject(run),
        image,
        outputs,
        depth=len(model.hidden),
        scores=scores[0].numpy(),
        probabilities=scores[0].softmax(0).numpy(),
        answer=answer,
        label=label,
        rival=rival,
        contributions=contributions,
        deciding=deciding,
    )


@torch.enable_grad()
def _contributions(model: Network, x: torch.Tensor, answer: int, rival: int) -> np.ndarray:
    """Where the scores are linear in the last hidden layer, value × slope is exactly each unit's part in their gap."""
    with torch.no_grad():
        values, scores_from = model.resume_after(model.hidden[-1].name if model.hidden else PIXELS, x)
    values = values.clone().requires_grad_()
    scores = scores_from(values)[0]
    (slopes,) = torch.autograd.grad(scores[answer] - scores[rival], values)
    parts = (values.detach() * slopes)[0].numpy()
    return parts.reshape(len(parts), -1).sum(1) if model.hidden else parts[0]


@recorded
def explain_test_image(run: Run, index: int) -> Reading:
    one = run.test[[index]]
    return explain(run, one.images[0], int(one.labels[0]))

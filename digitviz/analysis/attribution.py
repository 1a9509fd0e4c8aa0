"""Each pixel's part in a score, measured from a blank image."""

from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from torch import Tensor

from digitviz.analysis.reading import Reading
from digitviz.cache import Record, measured, recorded
from digitviz.errors import UserError
from digitviz.networks import Network
from digitviz.run import Run

type Score = Callable[[Tensor], Tensor]  # from (n, height, width) images to (n,) numbers

STEPS = 50  # on the way from the blank image
POINTS, WEIGHTS = (torch.tensor(each, dtype=torch.float32) for each in np.polynomial.legendre.leggauss(STEPS))
BATCH = 25  # images at a time


@torch.enable_grad()
def _slopes(score: Score, images: Tensor) -> Tensor:
    images = images.clone().requires_grad_()
    return torch.autograd.grad(score(images.clone()).sum(), images)[0]


def gradient(score: Score, image: Tensor) -> Tensor:
    """Each pixel × the score's slope there."""
    return image * _slopes(score, image[None])[0]


def integrated(score: Score, image: Tensor) -> Tensor:
    """Each pixel × the mean slope as the image fades in. The mean is an integral, by Gauss and Legendre's rule."""
    fading = (POINTS[:, None, None] + 1) / 2 * image
    slopes = torch.cat([_slopes(score, batch) for batch in fading.split(BATCH)])
    return image * (WEIGHTS[:, None, None] / 2 * slopes).sum(0)


@torch.no_grad()
def occlusion(score: Score, image: Tensor) -> Tensor:
    """How far the score falls when each pixel alone is blanked."""
    whole, falls = score(image[None].clone()), torch.zeros_like(image)
    for inked in image.nonzero().split(BATCH) if image.any() else ():
        rows, columns = inked.T
        images = image.repeat(len(inked), 1, 1)
        images[range(len(inked)), rows, columns] = 0
        falls[rows, columns] = whole - score(images)
    return falls


METHODS = {"integrated": integrated, "gradient": gradient, "occlusion": occlusion}


def attribution(model: Network, image: np.ndarray, method: str, target: int, rival: int | None = None) -> np.ndarray:
    """For a class's score, or for its lead over a rival's."""

    def score(images: Tensor) -> Tensor:
        scores = model(images)
        return scores[:, target] if rival is None else scores[:, target] - scores[:, rival]

    return METHODS[method](score, torch.tensor(image, dtype=torch.float32)).numpy()


def checked(run: Run, image: Any, target: int | None, method: str) -> np.ndarray:
    """`attribution`, for what a user passes."""
    if not isinstance(run, Run):
        raise UserError(f"An attribution needs a run, not a {type(run).__name__}. digitviz.from_model gives one.")
    pixels, classes = run.one_image(image), range(len(run.data.classes))
    target = int(run.predict(pixels[None]).argmax()) if target is None else target
    if method not in METHODS:
        raise UserError(f"method must be one of {', '.join(METHODS)}, not {method!r}.")
    if np.ndim(target) or target not in classes:
        raise UserError(f"target must be a class's number, from 0 to {classes[-1]}, not {target!r}.")
    return attribution(run.model, pixels, method, int(target))


class Control(Record):
    """The same map from a network that has learned nothing."""

    name: str
    parts: np.ndarray
    correlation: float | None  # with the trained one's, over the inked pixels; None if either is flat


class Why(Record):
    reading: Reading
    method: str
    parts: np.ndarray  # of the answer's lead over its rival
    lead: float
    blank_lead: float
    control: Control | None


@recorded
def why(run: Run, reading: Reading, method: str, with_control: bool = False) -> Why:
    pair, image = [reading.answer, reading.rival], reading.image
    parts, control = attribution(run.model, image, method, *pair), None
    if with_control:
        name, model = _untrained(run.at(run.kept))
        others = attribution(model, image, method, *pair)
        both = np.stack([parts[image != 0], others[image != 0]])
        varied = both.size and np.ptp(both, axis=1).all()
        control = Control(name, others, float(np.corrcoef(both)[0, 1]) if varied else None)
    with torch.no_grad():
        blank = run.model(torch.zeros(1, *image.shape))[0].numpy()
    lead, blank_lead = (float(scores[reading.answer] - scores[reading.rival]) for scores in (reading.scores, blank))
    return Why(reading, method, parts, lead, blank_lead, control)


@measured
def _untrained(run: Run) -> tuple[str, Network]:
    """Its own initial weights, if they are known to be random; or else each layer's weights in a random order."""
    if not run.origin and 0 in run.epochs and run.model_at(0).weight(run.model.first.name).any():
        return "Untrained", run.model_at(0)
    random, weights = torch.Generator().manual_seed(0), run.model.snapshot()
    for name, values in run.model.named_parameters():
        weights[name] = values.detach().flatten()[torch.randperm(values.numel(), generator=random)].view(values.shape)
    return "Weights scrambled", run.model.with_weights(weights)

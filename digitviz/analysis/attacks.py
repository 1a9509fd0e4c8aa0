"""Adversarial examples: FGSM and PGD, and random noise of the same size to compare them with."""

from numbers import Integral, Real
from typing import Any

import numpy as np
import torch
from torch import Tensor

from digitviz import transforms
from digitviz.errors import UserError
from digitviz.networks import Network
from digitviz.run import Run

STEPS = {"fgsm": 1, "pgd": 10}
REACH = 2.5  # PGD's steps add up to this many epsilons, so a pixel can cross from one bound to the other
BATCH = 100  # images at a time: a backward pass keeps every activation


def log_odds_against(scores: Tensor, labels: Tensor) -> Tensor:
    """log((1 − p) / p), where p is the label's probability.

    Its gradient is the cross-entropy's divided by 1 − p, so the signs are the same. But it keeps them when a float
    has rounded p to 1, where the cross-entropy's gradient is wrong or zero.
    """
    own = labels[:, None]
    return scores.scatter(1, own, -torch.inf).logsumexp(1) - scores.gather(1, own)[:, 0]


def _gradient(model: Network, images: Tensor, labels: Tensor) -> Tensor:
    """With respect to the pixels alone: unlike backward(), it leaves nothing on weights that visitors share."""
    images = images.clone().requires_grad_()
    loss = log_odds_against(model(images.clone()), labels).sum()
    if not loss.requires_grad:
        return torch.zeros_like(images)
    return torch.autograd.grad(loss, images, materialize_grads=True)[0].nan_to_num()


def _pgd(model: Network, images: Tensor, labels: Tensor, epsilon: float, steps: int, targeted: bool) -> Tensor:
    lowest, highest = (images - epsilon).clamp(min=0), (images + epsilon).clamp(max=1)
    step = min(epsilon, REACH * epsilon / steps)
    for _ in range(steps):
        away = _gradient(model, images, labels).sign()
        images = (images - step * away if targeted else images + step * away).clamp(lowest, highest)
    return images


@torch.inference_mode(False)
@torch.enable_grad()
def attack(
    model: Network, images: np.ndarray, labels: np.ndarray, epsilon: float, steps: int, targeted: bool = False
) -> np.ndarray:
    """Push (n, height, width) images away from their labels, or if `targeted` towards them. One step is FGSM."""
    changed = images.astype(np.float32)
    for start in range(0, len(images), BATCH):
        part = slice(start, start + BATCH)
        batch = torch.tensor(changed[part]), torch.tensor(labels[part].astype(np.int64))
        changed[part] = _pgd(model, *batch, epsilon, steps, targeted).numpy()
    return changed


def with_noise(images: np.ndarray, epsilon: float) -> np.ndarray:
    """Each pixel goes up or down by epsilon, as in FGSM, but at the toss of a coin."""
    signs = np.random.default_rng(0).choice(np.array([-1, 1], np.float32), images.shape)
    return transforms.add_noise(images, epsilon * signs)


@torch.inference_mode(False)
def checked(run: Run, images: Any, labels: Any, epsilon: Any, steps: Any, target: Any) -> np.ndarray:
    """`attack`, for what a user passes."""
    if not isinstance(run, Run):
        raise UserError(f"An attack needs a run, not a {type(run).__name__}. digitviz.from_model gives one.")
    if isinstance(steps, bool) or not isinstance(steps, Integral) or int(steps) < 1:
        raise UserError(f"steps must be a whole number from 1 up, not {steps!r}.")
    pixels = checked_images(run, images)
    batch = pixels.reshape(-1, *run.model.shape)
    classes = _checked_classes("labels", labels, len(batch), run)
    if target is not None:
        classes = _checked_classes("target", target, len(batch), run)
    model = run.model.with_weights(run.model.snapshot()).eval()  # autograd refuses weights made in inference mode
    return attack(model, batch, classes, checked_epsilon(epsilon), int(steps), target is not None).reshape(pixels.shape)


def checked_epsilon(given: Any) -> float:
    number = given.item() if isinstance(given, Tensor | np.ndarray) and given.ndim == 0 else given
    if isinstance(number, bool) or not isinstance(number, Real) or not 0 <= float(number) <= 1:
        raise UserError(f"epsilon must be a number from 0 to 1, as the pixels are, not {given!r}.")
    return float(number)


def checked_images(run: Run, given: Any) -> np.ndarray:
    """One image or many, in the shape in which they came."""
    images, (height, width) = _numbers("images", given).astype(np.float32), run.model.shape
    shapes = (height, width), (1, height, width), (height * width,)
    if images.shape not in shapes and images.shape[1:] not in shapes:
        raise UserError(f"This network takes images of shape (n, {height}, {width}), not {images.shape}.")
    if not np.isfinite(images).all():
        raise UserError("The images hold NaN or infinite values.")
    if images.size and (images.min() < 0 or images.max() > 1):
        raise UserError(f"Pixels must go from 0 to 1, but these go from {images.min():g} to {images.max():g}.")
    return images


def _checked_classes(name: str, given: Any, count: int, run: Run) -> np.ndarray:
    classes, last = _numbers(name, given), len(run.data.classes) - 1
    if classes.shape not in ((), (count,)):
        raise UserError(f"{name} must be one class, or one for each of {count:,} images, not of shape {classes.shape}.")
    if (strays := classes[~np.isin(classes, range(last + 1))]).size:
        raise UserError(f"{name} must hold classes' numbers, from 0 to {last}, not {strays[0]}.")
    return np.broadcast_to(classes, count)


def _numbers(name: str, given: Any) -> np.ndarray:
    try:
        values = np.asarray(given.detach().cpu().double() if isinstance(given, Tensor) else given)
        if values.dtype.kind in "biuf":
            return values
    except (ValueError, TypeError, RuntimeError):
        pass
    raise UserError(f"{name} must be numbers, in an array or a tensor, not {repr(given)[:60]}.")

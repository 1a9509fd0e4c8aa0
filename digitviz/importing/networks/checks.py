"""What every network from elsewhere must pass. It is tried on training images, so that test images choose nothing."""

import math

import numpy as np
import torch
from torch import Tensor, nn

from digitviz import transforms
from digitviz.datasets import Dataset
from digitviz.errors import UserError
from digitviz.examples import Examples, scores_of
from digitviz.networks import Network, Weights
from digitviz.recipe import Recipe

SAMPLE = 1000  # images on which an import is scored
COMPARED = 100  # images on which a copy must agree with the original
TOLERANCE = 1e-3  # in probability; the copy rounds to float32
LARGEST = 1e12  # an activation beyond this is too near to overflow for the analyses
UNSURE = 0.92  # of the highest entropy that its probabilities could have
NEAR_CHANCE = 0.2  # of the way from chance to reading every image


def sample(data: Dataset, recipe: Recipe) -> Examples:
    rows = np.random.default_rng(0).permutation(len(data.labels["train"]))[:SAMPLE]
    return Examples(transforms.arrange(data.pixels("train")[rows], recipe), data.labels["train"][rows], data.peak)


def finite(weights: Weights) -> None:
    for name, values in weights.items():
        if not nn.parameter.is_lazy(values) and not values.float().isfinite().all():
            raise UserError(f"{name[:60]!r} holds NaN or infinite values. Training probably diverged.")


@torch.no_grad()
def runs(network: Network, images: np.ndarray, data: Dataset) -> None:
    finite(dict(network.named_parameters()))
    try:
        alone = network(torch.from_numpy(images[:1]))
        activations = network.activations(torch.from_numpy(images))
    except (RuntimeError, TypeError, IndexError) as error:
        raise UserError(f"This network does not run on the images of {data.name}: {str(error)[:200]}") from error
    if len(alone) != 1 or any(len(values) != len(images) for values in activations.values()):
        raise UserError("This network does not give one answer for each image of a batch.")
    for name, values in activations.items():
        if not values.abs().max() < LARGEST:  # NaN fails this too
            raise UserError(f"The values in layer {name} run out of bounds. Training probably diverged.")
    if (outputs := activations["output"].shape[1]) != len(data.classes):
        raise UserError(f"This network has {outputs} outputs, but {data.name} has {len(data.classes)} classes.")


@torch.no_grad()
def same(network: Network, images: np.ndarray, wanted: Tensor) -> None:
    """Pages pass one image or many, so a copy must give the original's probabilities in a batch of any size."""
    for count in (len(images), 7, 1):
        gap = float((network(torch.from_numpy(images[:count])).softmax(1) - wanted[:count]).abs().max())
        if not gap <= TOLERANCE:
            raise UserError(
                f"In a batch of {count}, the copy's probabilities differ from the model's by up to {gap:.2g}. "
                "Does the model's answer depend on chance, or on the other images in the batch?"
            )


def confusion(network: Network, these: Examples, classes: int) -> np.ndarray:
    """How often each class (a row) is read as each output (a column)."""
    answers = scores_of(network, these).argmax(1).numpy()
    return np.bincount(these.labels * classes + answers, minlength=classes**2).reshape(classes, classes)


def scrambled(counts: np.ndarray) -> tuple[int, ...]:
    """Each class's output, if every class has one of its own but they are not in the data's order."""
    outputs, in_order = counts.argmax(1).tolist(), list(range(len(counts)))
    gain = (counts.max(1).sum() - counts.trace()) / counts.sum()
    return tuple(outputs) if sorted(outputs) == in_order and gain > 0.5 / len(counts) else ()


def is_untrained(network: Network, these: Examples) -> bool:
    """Before training, a network is about equally unsure of every class. One for other data has favourites."""
    probabilities = scores_of(network, these).softmax(1)
    return torch.special.entr(probabilities).sum(1).mean().item() > UNSURE * math.log(probabilities.shape[1])


def why_unlearned(counts: np.ndarray, data: Dataset, way_out: str) -> str:
    """Blank for a network that has learned these classes."""
    total = counts.sum()
    right, chance = counts.trace() / total, counts.sum(0) @ counts.sum(1) / total**2  # as in Cohen's kappa
    score = f"This network reads {right:.1%} of {total:,} {data.train_word} images of {data.name}"
    if outputs := scrambled(counts):
        return (
            f"{score}, but {counts.max(1).sum() / total:.1%} if its outputs stand for "
            f"{', '.join(data.classes[label] for label in np.argsort(outputs))}. "
            f"Number its classes as the data does: {', '.join(data.classes)}."
        )
    if right - chance < NEAR_CHANCE * (1 - chance):
        return (
            f"{score}, where chance gives {chance:.1%}. Was it trained on other data, on pixels scaled otherwise, or "
            f"with its classes in another order? {way_out}"
        ).strip()
    return ""

"""Adversarial examples."""

import numpy as np

from digitviz.analysis.attacks import checked_epsilon, checked_images
from digitviz.analysis.gallery import usual_image
from digitviz.errors import UserError
from digitviz.figures.toolkit.figure import Figure
from digitviz.playground import fooling
from digitviz.playground import robustness as many_images
from digitviz.playground.figures import fooling as fooling_figures
from digitviz.playground.figures import robustness as robustness_figures
from digitviz.playground.fooling import METHODS, USUAL_EPSILON
from digitviz.plot.arguments import Image, choose, current, index
from digitviz.run import Run


def attack(
    run: Run, image: Image = None, epsilon: float = USUAL_EPSILON, *, method: str = "fgsm", target: int | None = None
) -> Figure:
    """image + epsilon × change = result, for "fgsm" or "pgd", beside random noise of the same size.

    `image` is a test image's number, or (height, width) pixels from 0 to 1. `target` is a class to aim for.
    """
    run = current(run)
    target = None if target is None else index("target", target, len(run.data.classes))
    how = choose("method", method, METHODS), checked_epsilon(epsilon), target
    if np.ndim(image):  # type: ignore[arg-type]
        return fooling_figures.equations(
            fooling.fool(run, checked_images(run, run.one_image(image)), "The image", *how)
        )
    number = usual_image(run.data) if image is None else index("image", image, len(run.test))
    return fooling_figures.equations(fooling.fool_test_image(run, number, *how))


def robustness(run: Run, *others: Run, epsilon: float = USUAL_EPSILON, method: str = "fgsm") -> Figure:
    """Accuracy against epsilon on up to 1,000 test images, with one epsilon picked out.

    `others` are by default the shipped networks that get the same images.
    """
    run, epsilon = current(run), choose("epsilon", checked_epsilon(epsilon), many_images.EPSILONS)
    found = many_images.robustness(run, choose("method", method, METHODS), *_compared(run, others))
    return robustness_figures.curves(found, epsilon)


def transfer(run: Run, *others: Run, epsilon: float = USUAL_EPSILON, method: str = "fgsm") -> Figure:
    """Of the attacked images that fool each network, the share that fools each other. `others`: see `robustness`."""
    run, how = current(run), (choose("method", method, METHODS), checked_epsilon(epsilon))
    return robustness_figures.transfer(many_images.transfer(run, *how, *_compared(run, others)))


def _compared(run: Run, others: tuple[Run, ...]) -> list[Run]:
    if not others:
        return many_images.among_shipped(run)
    networks = [run, *map(current, others)]
    if len(networks) > many_images.MOST_NETWORKS:
        raise UserError(f"At most {many_images.MOST_NETWORKS} networks can be compared, not {len(networks)}.")
    for other in networks[1:]:
        same_labels = other.data.classes == run.data.classes and np.array_equal(other.test.labels, run.test.labels)
        if not same_labels or not np.array_equal(other.test.images, run.test.images):
            raise UserError(f"{run.name} and {other.name} cannot be compared: they do not get the same test images.")
    return networks

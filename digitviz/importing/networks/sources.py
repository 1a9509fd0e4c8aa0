"""The two ways in: a model in memory, and a file of weights."""

from pathlib import Path, PurePath
from typing import Any, BinaryIO

import numpy as np
import torch
from torch import Tensor, nn

from digitviz import transforms
from digitviz.datasets import Dataset
from digitviz.errors import UserError
from digitviz.importing.networks import bare, exports, files, layouts, limits, links, scikit, tracing
from digitviz.importing.networks import scaling as scalings
from digitviz.networks import ACTIVATIONS, Network
from digitviz.recipe import IMPORTED, Recipe
from digitviz.run import Run

COMPARED = 100  # images on which a copy must agree with the original
TOLERANCE = 1e-3  # in probability; the copy rounds to float32
LARGEST = 1e12  # an activation beyond this is too near to overflow for the analyses


def from_model(model: Any, data: Dataset, scaling: str = "0-1") -> Run:
    """A checked copy of a torch module or a fitted scikit-learn classifier. The original is left as it is."""
    given = scalings.parse(scaling, data)
    images = scalings.sample(data)[:COMPARED].images
    if isinstance(model, nn.Module):
        model = getattr(model, "_orig_mod", model)  # what torch.compile wraps
        model = nn.Sequential(*model.chain) if isinstance(model, Network) else model
        _check_finite(model)
        chain, wanted = tracing.translate(model, given.apply(images))
        source = f"PyTorch model ({type(model).__name__}) in evaluation mode, so with any dropout off"
    else:
        chain, wanted = scikit.translate(model, given.apply(images), data)
        source = f"scikit-learn {type(model).__name__}"
    network = links.assemble(given.links + chain, data.shape)
    recipe = Recipe(data=data.name, architecture=IMPORTED)
    _check_runs(network, recipe, data)
    _check_same(network, images, wanted)
    scalings.check(chain, given, data)
    origin = f"Copied from a {source}, and checked against it on {len(images)} training images. {given.sentence}"
    if sum(bool(link.weights) for link in chain) > len(network.state_dict()) // 2:
        origin += " Batch-norms and other fixed scalings are folded into the weights next to them."
    return Run(recipe, data, network, origin=origin)


def from_file(
    file: Path | BinaryIO,
    filename: str,
    data: Dataset,
    *,
    activation: str | None = None,
    scaling: str = "0-1",
    trusted: bool = False,
) -> Run:
    """The network in a file of weights. Only the command line is `trusted`: it opens .pt files, of any size."""
    if activation and activation not in ACTIVATIONS:
        raise UserError(f"activation must be one of {', '.join(ACTIVATIONS)}, not {activation!r}.")
    given = scalings.parse(scaling, data)
    arrays, ordered, description = files.read(file, filename, trusted)
    if description is None:
        layout = layouts.choose(bare.orders(arrays, ordered, data), activation or "relu", given, data, trusted)
        recipe = Recipe(data=data.name, architecture=IMPORTED)
        network = links.assemble(given.links + layout.chain, data.shape)
        assumed = f"{layout.assumed} {given.sentence}"
    else:
        recipe, network = exports.restore(description, arrays, data, trusted)
        assumed = (
            "It was exported by digitviz and states its own steps, activations and scaling, so nothing is assumed."
        )
    if not trusted:
        limits.check(network)
    _check_runs(network, recipe, data)
    return Run(recipe, data, network, origin=f"Read from {PurePath(filename).name[-80:]}. {assumed}")


def _check_finite(model: nn.Module) -> None:
    for name, values in model.state_dict().items():
        if isinstance(values, Tensor) and not nn.parameter.is_lazy(values) and not values.isfinite().all():
            raise UserError(f"{name[:60]!r} holds NaN or infinite values. Training probably diverged.")


@torch.no_grad()
def _check_runs(network: Network, recipe: Recipe, data: Dataset) -> None:
    _check_finite(network)
    images = transforms.arrange(scalings.sample(data)[:COMPARED].images, recipe)
    try:
        activations = network.activations(torch.from_numpy(images))
    except (RuntimeError, TypeError) as error:
        raise UserError(f"This network does not run on the images of {data.name}.") from error
    for name, values in activations.items():
        if not values.abs().max() < LARGEST:  # NaN fails this too
            raise UserError(f"The values in layer {name} run out of bounds. Training probably diverged.")
    if (outputs := activations["output"].shape[1]) != len(data.classes):
        raise UserError(f"This network has {outputs} outputs, but {data.name} has {len(data.classes)} classes.")
    if network.layers["output"].units != outputs:
        raise UserError("This network's last layer should have one unit for each class.")


@torch.no_grad()
def _check_same(network: Network, images: np.ndarray, wanted: Tensor) -> None:
    gap = float((network(torch.from_numpy(images)).softmax(1) - wanted).abs().max())
    if not gap <= TOLERANCE:
        raise UserError(
            f"At the output layer, the copy's probabilities differ from the model's by up to {gap:.2g}. "
            "Does the model take other steps for some images than for others?"
        )

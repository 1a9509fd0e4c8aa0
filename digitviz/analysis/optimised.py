"""An input made to excite a unit: gradient ascent on the pixels, with the weights held still."""

from functools import partial

import numpy as np
import torch
from torch import Tensor

from digitviz.analysis.receptive_fields import receptive_fields
from digitviz.analysis.responses import last_map, per_cell, stages_of
from digitviz.cache import is_stored, measured, stored
from digitviz.networks import Network
from digitviz.run import Run

STEPS = 40
RATE = 0.5  # the first step of the pixel with the steepest slope
DECAY = 0.15  # ink fades unless it helps


@stored(version=1)
def optimised_inputs(run: Run, layer: str) -> np.ndarray:
    """(units, height, width) from 0 to 255: an image for each unit of a layer."""
    return _ascend(run, layer, range(run.model.layers[layer].units))


def optimised_input(run: Run, layer: str, unit: int) -> np.ndarray:
    """One of the `optimised_inputs`, from 0 to 1, without waiting for the others."""
    if is_stored(optimised_inputs, run, layer):
        return optimised_inputs(run, layer)[unit] / np.float32(255)
    return _ascend(run, layer, range(unit, unit + 1))[0] / np.float32(255)


@measured
@torch.enable_grad()
def _ascend(run: Run, layer: str, units: range) -> np.ndarray:
    """From faint noise, for the middle cell of each unit's map."""
    cell = receptive_fields(run, layer).middle
    noise = 0.2 * torch.rand(run.model.shape, generator=torch.Generator().manual_seed(0))
    images = noise.repeat(len(units), 1, 1)
    for step in range(STEPS):
        images.requires_grad_()
        values = per_cell(_before_activation(run.model, layer, images.clone()))
        (slopes,) = torch.autograd.grad(values[range(len(units)), units, cell].sum(), images)
        direction = (slopes / slopes.abs().amax((1, 2), keepdim=True)).nan_to_num(0)
        rate = RATE * (1 - step / STEPS)
        images = (images + rate * (direction - DECAY * images)).detach().clamp(0, 1)
    return (255 * images).round().to(torch.uint8).numpy()


def _before_activation(model: Network, layer: str, images: Tensor) -> Tensor:
    """The layer's values with its activation function left out, since a ReLU below zero has no slope to climb."""
    latest: list[Tensor] = []

    def bypass(stage: str, values: Tensor) -> Tensor:
        if not stage.startswith(f"{layer}.activation"):
            latest.append(values.clone())  # the activation may overwrite them
        return latest[-1].clone()

    name = last_map(model, layer)
    return model.activations(images, [name], {stage: partial(bypass, stage) for stage in stages_of(model, layer)})[name]

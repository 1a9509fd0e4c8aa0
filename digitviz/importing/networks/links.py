"""A link is a step together with its numbers. Every importer makes a list of them, and `assemble` does the rest."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import torch
from torch import Tensor

from digitviz.errors import UserError
from digitviz.networks import WEIGHTED, Network, Step, Weights
from digitviz.transforms import Shape


@dataclass(frozen=True, eq=False)
class Link:
    step: Step
    weights: Weights = field(default_factory=dict)  # "weight" and "bias", or nothing


def plain(kind: str, **settings: Any) -> Link:
    return Link(Step(kind, settings))


def dense(weight: Tensor, bias: Tensor | None = None) -> Link:
    outputs, inputs = weight.shape
    return Link(Step("dense", {"in_features": inputs, "out_features": outputs}), _weights(weight, bias))


def conv(weight: Tensor, bias: Tensor | None, **settings: Any) -> Link:
    filters, channels, *size = weight.shape
    sizes = {"in_channels": channels * settings.get("groups", 1), "out_channels": filters, "kernel_size": size}
    return Link(Step("conv", sizes | settings), _weights(weight, bias))


def norm(scale: Tensor, offset: Tensor) -> Link:
    """Once trained, a batch-norm only multiplies each unit by one number and adds another."""
    return Link(Step("batch-norm", {"units": len(scale)}), _weights(scale, offset))


def two_scores(link: Link) -> Link:
    """A yes-or-no network has one output z. The scores -z/2 and z/2 give the same probabilities through softmax."""
    return dense(*(torch.cat([-values, values]) / 2 for values in link.weights.values()))


def assemble(links: Sequence[Link], shape: Shape) -> Network:
    """The network that these links make, in float32, with batch-norms folded away wherever that is exact."""
    links = list(links)
    for place in reversed(range(len(links))):
        if links[place].step.kind == "batch-norm" and (_fold_back(links, place) or _fold_forward(links, place)):
            del links[place]
    if not any(link.step.kind in WEIGHTED for link in links):
        raise UserError("This network has no linear or convolutional layer, so there is nothing to show.")
    empty = Network([link.step for link in links], shape)
    names = [name for name, _ in empty.named_children()]
    return empty.with_weights(
        {
            f"{name}.{part}": values.float().contiguous()
            for name, link in zip(names, links, strict=True)
            for part, values in link.weights.items()
        }
    )


def _weights(weight: Tensor, bias: Tensor | None) -> Weights:
    bias = torch.zeros(len(weight)) if bias is None else bias
    return {"weight": weight.detach().double(), "bias": bias.detach().double()}


def _fold_back(links: list[Link], place: int) -> bool:
    """s (W x + b) + t = (s W) x + (s b + t). A positive s keeps the largest value largest, so it passes a max-pool."""
    scale, offset = links[place].weights.values()
    before = place - 1
    while before >= 0 and links[before].step.kind == "max-pool" and (scale > 0).all():
        before -= 1
    if before < 0 or not links[before].weights:
        return False
    weight, bias = links[before].weights.values()
    scaled = (weight.movedim(0, -1) * scale).movedim(-1, 0)
    links[before] = replace(links[before], weights=_weights(scaled, bias * scale + offset))
    return True


def _fold_forward(links: list[Link], place: int) -> bool:
    """W (s x + t) + b = (W s) x + (W t + b), if the next step but for flattening is a dense layer."""
    after = next((at for at in range(place + 1, len(links)) if links[at].step.kind != "flatten"), place)
    if links[after].step.kind != "dense":
        return False
    weight, bias = links[after].weights.values()
    scale, offset = (part.repeat_interleave(weight.shape[1] // len(part)) for part in links[place].weights.values())
    links[after] = dense(weight * scale, bias + weight @ offset)
    return True

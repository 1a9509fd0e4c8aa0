"""A network as plain data beside its weights, and back: what stored runs and exported files hold."""

from collections.abc import Callable
from functools import partial
from typing import Any

import torch

from digitviz.errors import UserError
from digitviz.networks.building import build
from digitviz.networks.graph import Graph
from digitviz.networks.graph_builder import Builder
from digitviz.networks.network import Network, Weights
from digitviz.recipe import Recipe


def describe(network: Network) -> dict[str, Any]:
    """The blueprint, with scores by which a later change to the architecture's code will be noticed."""
    return {**network.blueprint, "scores": _scores_of_a_pattern(network).tolist()}


def restore(description: dict[str, Any], weights: Weights, check: Callable[[Network], None] | None = None) -> Network:
    """The inverse of `describe`. `check` sees the network before it has run, and may refuse it."""
    blueprint = {key: value for key, value in description.items() if key != "scores"}
    if "steps" in blueprint:
        network: Network = Graph(blueprint, weights)
    else:
        height, width = blueprint["shape"]
        recipe = Recipe(**blueprint["recipe"])
        if max(len(recipe.widths), len(recipe.filters)) > len(weights):
            raise ValueError("more layers than weights")
        make = partial(build, recipe, (height, width), blueprint["classes"])
        empty = make(seed=None).state_dict()  # which takes no memory, whatever sizes the blueprint claims
        if any(values.shape != weights[name].shape for name, values in empty.items()):
            raise ValueError("the weights do not fit")
        network = make(seed=0).with_weights({name: values.to(empty[name].dtype) for name, values in weights.items()})
    if check:
        check(network)
    if "scores" in description:
        found, wanted = _scores_of_a_pattern(network), torch.tensor(description["scores"])
        if not (found - wanted).abs().max() <= 1e-3 * (1 + wanted.abs().max()):
            raise UserError(
                f"This {type(network).__name__} no longer gives the scores that it gave when it was saved. "
                "If its architecture has been edited, undo that or train it again."
            )
    return network


@torch.no_grad()
def _scores_of_a_pattern(network: Network) -> torch.Tensor:
    height, width = network.shape
    return network((torch.arange(height * width) * 7 % 11 / 10)[None])[0]


_FORMAT_1_OPERATIONS = {
    **{name: name.replace("-", "_") for name in ("relu", "leaky-relu", "elu", "gelu", "silu", "tanh", "sigmoid")},
    "max-pool": "max_pool2d",
    "mean-pool": "avg_pool2d",
    "adaptive-mean-pool": "adaptive_avg_pool2d",
}


def from_format_1(about: dict[str, Any], weights: Weights) -> Graph:
    """Format 1 held a chain of steps, each with its kind and its settings."""
    height, width = about["shape"]
    builder = Builder((height, width))
    x, flat = builder.images, False
    left = sum(step["kind"] in ("dense", "conv") for step in about["steps"])
    counts = {"conv": 0, "hidden": 0}
    for place, step in enumerate(about["steps"]):
        kind, settings = step["kind"], dict(step["settings"])
        if isinstance(size := settings.get("output_size"), int):
            settings["output_size"] = [size, size]
        if kind in ("dense", "conv"):
            stem, left = "conv" if kind == "conv" else "hidden", left - 1
            counts[stem] += 1
            name = f"{stem}{counts[stem]}" if left else "output"
            own = weights[f"{name}.weight"], weights[f"{name}.bias"]
            window = {key: settings[key] for key in settings.keys() & {"stride", "padding", "dilation", "groups"}}
            x = builder.conv(x, *own, **window) if kind == "conv" else builder.dense(x, *own)
        elif kind == "flatten":
            x, flat = builder.call("flatten.using_ints", x, 1), True
        elif kind == "rescale":
            x = builder.call("add.Tensor", builder.call("mul.Tensor", x, settings["scale"]), settings["offset"])
        elif kind == "batch-norm":
            for op, part in (("mul.Tensor", "weight"), ("add.Tensor", "bias")):
                values = weights[f"step{place}.{part}"]
                x = builder.call(op, x, torch.nn.Parameter(values if flat else values[:, None, None]))
        elif kind == "adaptive-max-pool":
            x = builder.call("getitem", builder.call("adaptive_max_pool2d", x, **settings), 0)
        else:
            x = builder.call(_FORMAT_1_OPERATIONS[kind], x, **settings)
    return builder.finish(x)

"""Our own weight files: a plain state dict in safetensors, with the steps written in its metadata."""

import json
from dataclasses import asdict, replace
from typing import Any

import safetensors.torch
from torch import nn

from digitviz import transforms
from digitviz.datasets import Dataset
from digitviz.errors import UserError
from digitviz.importing.networks import limits
from digitviz.networks import MODULES, Network, Step, Weights
from digitviz.recipe import IMPORTED, Recipe
from digitviz.run import Run

KEY = "digitviz"
FORMAT = 1

_ARRANGEMENT = ("frame", "shuffle", "shuffle_seed", "shuffle_share")
# A step's settings go to a torch module as arguments. Others, such as `device`, would let a file claim memory.
_SETTINGS = {
    *("in_features", "out_features", "in_channels", "out_channels", "units", "scale", "offset"),
    *("kernel_size", "stride", "padding", "dilation", "groups", "ceil_mode", "count_include_pad", "output_size"),
    *("negative_slope", "alpha", "approximate"),
}


def export(run: Run) -> bytes:
    """The run's network as a file from which `from_file` makes the very same network."""
    about = {
        "format": FORMAT,
        "shape": run.model.shape,
        "steps": [asdict(step) for step in run.model.steps],
        "arrangement": {name: getattr(run.recipe, name) for name in _ARRANGEMENT},
    }
    weights = {name: values.contiguous() for name, values in run.model.state_dict().items()}
    return safetensors.torch.save(weights, {KEY: json.dumps(about)})


def restore(description: str, weights: Weights, data: Dataset, trusted: bool) -> tuple[Recipe, Network]:
    """The inverse of `export`. Anyone can write a description, so nothing in it is believed."""
    try:
        about = json.loads(description)
        if about["format"] > FORMAT:
            raise UserError("This file was exported by a newer digitviz. Upgrade to open it.")
        arrangement = {name: about["arrangement"][name] for name in _ARRANGEMENT}
        recipe = replace(Recipe(data=data.name, architecture=IMPORTED), **arrangement)
        if not trusted:
            limits.within("steps", len(about["steps"]))
            limits.within("pixels in the side of its frame", recipe.frame)
        shape = transforms.arrange(data.pixels("test")[:1], recipe).shape[1:]
        height, width = map(int, about["shape"])
        if (height, width) != shape:
            raise UserError(
                f"This network takes images of {height}×{width}, but {data.name} has {shape[0]}×{shape[1]}."
            )
        empty = Network([_step(**step) for step in about["steps"]], (height, width))
        model = empty.with_weights({name: values.float() for name, values in weights.items()})
        _check_fit(model)
    except UserError:
        raise
    except Exception as error:
        raise UserError(
            "This file's list of steps is damaged, or does not fit its weights. Export it again."
        ) from error
    return recipe, model


def _step(kind: str, settings: dict[str, Any]) -> Step:
    if kind not in MODULES or not settings.keys() <= _SETTINGS or not all(map(_is_setting, settings.values())):
        raise ValueError("not a step")
    return Step(kind, settings)


def _is_setting(value: object) -> bool:
    if isinstance(value, list):
        return len(value) in (1, 2) and all(isinstance(side, int) and 0 <= side < 2**20 for side in value)
    return abs(value) < 2**31 if isinstance(value, int | float) else value in ("same", "valid", "tanh", "none")


def _check_fit(model: Network) -> None:
    passes = list(limits.dry_run(model))
    unflattened = any(isinstance(module, nn.Linear) and inputs.ndim != 2 for module, inputs, _ in passes)
    empty = any(0 in outputs.shape[1:] for _, _, outputs in passes)
    if unflattened or empty or passes[-1][2].shape[1:] != (model.layers["output"].units,):
        raise ValueError("the steps do not fit together")

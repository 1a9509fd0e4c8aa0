"""Our own weight files: a plain state dict in safetensors, with the network's blueprint in its metadata."""

import json
from dataclasses import replace

import safetensors.torch

from digitviz import transforms
from digitviz.datasets import Dataset
from digitviz.errors import UserError
from digitviz.importing.networks import limits
from digitviz.networks import Network, Weights, blueprints
from digitviz.recipe import IMPORTED, Recipe
from digitviz.run import Run

KEY = "digitviz"
FORMAT = 2

_ARRANGEMENT = ("frame", "shuffle", "shuffle_seed", "shuffle_share")


def export(run: Run) -> bytes:
    """The run's network as a file from which `from_file` makes the very same network."""
    about = {
        "format": FORMAT,
        "network": blueprints.describe(run.model),
        "arrangement": {name: getattr(run.recipe, name) for name in _ARRANGEMENT},
    }
    weights = {name: values.contiguous() for name, values in run.model.state_dict().items()}
    return safetensors.torch.save(weights, {KEY: json.dumps(about)})


def restore(description: str, weights: Weights, data: Dataset, trusted: bool) -> tuple[Recipe, Network]:
    """The inverse of `export`. Anyone can write a description, so nothing in it is believed."""
    try:
        if not trusted:
            limits.within("characters in its description", len(description))
        about = json.loads(description)
        if about["format"] > FORMAT:
            raise UserError("This file was exported by a newer digitviz. Upgrade to open it.")
        arrangement = {name: about["arrangement"][name] for name in _ARRANGEMENT}
        recipe = replace(Recipe(data=data.name, architecture=IMPORTED), **arrangement)
        if not trusted:
            limits.within("pixels in the side of its frame", recipe.frame)
        if about["format"] == 1:
            old = blueprints.from_format_1(about, weights)
            about["network"], weights = old.blueprint, old.state_dict()
        height, width = about["network"]["shape"]
        if (height, width) != (shape := transforms.input_shape(data.shape, recipe)):
            raise UserError(
                f"This network takes images of {height}×{width}, but {data.name} has {shape[0]}×{shape[1]}."
            )
        return recipe, blueprints.restore(about["network"], weights, None if trusted else limits.check)
    except UserError:
        raise
    except Exception as error:
        raise UserError(
            "This file's list of steps is damaged, or does not fit its weights. Export it again."
        ) from error

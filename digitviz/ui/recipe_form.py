"""A recipe as controls. The address holds the settings that differ from those it started with."""

from dataclasses import replace
from functools import partial
from typing import Any

from digitviz.ui import controls, shelf

from digitviz.datasets import Dataset
from digitviz.experiments.relatives import arranged_like, trainable, usual
from digitviz.recipe import CHOICES, MEANINGS, Recipe, parse
from digitviz.run import Run

FIRST = ["widths", "filters", "c", "rate", "epochs", "seed"]  # the others are folded
WIDTH = 125


def _applies(name: str, recipe: Recipe) -> bool:
    if name in ("shuffle_seed", "shuffle_share"):
        return recipe.shuffle == "share" or (name == "shuffle_seed" and recipe.shuffle != "none")
    if recipe.architecture == "linear":
        return name in ("c", "frame", "shuffle", "validation")
    return name != "c" and (name != "filters" or recipe.architecture == "cnn")


def _control(name: str, default: Any) -> Any:
    label = name.replace("_", " ").capitalize()
    style: dict[str, Any] = {"help": MEANINGS[name], "width": WIDTH}
    if name in CHOICES:
        return controls.menu(label, name, {choice: choice for choice in CHOICES[name]}, default, **style)
    return controls.text(label, name, partial(parse, name), default, **style)


def recipe_form(start: Run) -> tuple[Recipe, Dataset]:
    recipe = trainable(start)
    with controls.row():
        names = {name: name for name in [*shelf.data_names(), recipe.data]}
        name = controls.menu("Data", "data", names, recipe.data, help=MEANINGS["data"], width=WIDTH)
        data, architecture = shelf.data(name), _control("architecture", recipe.architecture)
        if (name, architecture) != (recipe.data, recipe.architecture):  # the old rate and epochs would not suit
            recipe = arranged_like(usual(data, architecture), recipe)
        for name in FIRST:
            if _applies(name, recipe):
                recipe = replace(recipe, **{name: _control(name, getattr(recipe, name))})
    with controls.folded("More settings"):
        for name in MEANINGS:
            if name not in ("data", "architecture", *FIRST) and _applies(name, recipe):
                recipe = replace(recipe, **{name: _control(name, getattr(recipe, name))})
    return recipe, data

"""A recipe as controls. The address holds the settings that were changed from those it started with."""

from dataclasses import replace
from functools import partial
from typing import Any

from digitviz.ui import address, catalog
from digitviz.ui.controls import Row
from digitviz.ui.page import data_named

from digitviz.datasets import Dataset
from digitviz.recipe import CHOICES, MEANINGS, Recipe, parse
from digitviz.relatives import applies, arranged_like, trainable, usual
from digitviz.run import Run

FIRST = ["widths", "filters", "c", "rate", "epochs", "seed"]  # the others are folded


def _control(row: Row, name: str, default: Any) -> Any:
    label = name.replace("_", " ").capitalize()
    if name in CHOICES:
        return row.menu(label, name, {choice: choice for choice in CHOICES[name]}, default, MEANINGS[name])
    return row.text(label, name, partial(parse, name), default, MEANINGS[name])


def choose_data(row: Row, label: str, run: Run) -> Dataset:
    """A menu of the data sets, which starts at the run's own."""
    names = {name: name for name in [*catalog.data_names(), run.data.name, address.text("data") or run.data.name]}
    name = row.menu(label, "data", names, run.data.name)
    return data_named(name) if address.text("data") else run.data


def recipe_form(row: Row, start: Run) -> tuple[Recipe, Dataset]:
    recipe, data = trainable(start), choose_data(row, "Data", start)
    architecture = _control(row, "architecture", recipe.architecture)
    if data.name != recipe.data:  # the old rate, epochs and frame would not suit
        recipe = replace(arranged_like(usual(data, architecture), recipe), frame=0)
    elif architecture != recipe.architecture:
        recipe = arranged_like(usual(data, architecture), recipe)
    for name in FIRST:
        if applies(name, recipe):
            recipe = replace(recipe, **{name: _control(row, name, getattr(recipe, name))})
    with row.folded("More settings") as more:
        for name in MEANINGS:
            if name not in ("data", "architecture", *FIRST) and applies(name, recipe):
                recipe = replace(recipe, **{name: _control(more, name, getattr(recipe, name))})
    return recipe, data

"""Open up trained digit networks. Start with `digitviz.load("digits-mlp")`."""

# Each function imports what it needs: torch takes a second to load, and `digitviz --help` should not wait for it.
from __future__ import annotations

from typing import TYPE_CHECKING, Any

from digitviz.errors import UserError
from digitviz.recipe import Recipe

if TYPE_CHECKING:
    from digitviz.datasets import Dataset
    from digitviz.run import Run

__all__ = ["Recipe", "UserError", "add_network", "load", "load_data", "train"]


def load(name: str) -> Run:
    """The shipped or stored network of this name."""
    from digitviz.store import runs

    return runs.load(name)


def load_data(name: str) -> Dataset:
    """The built-in or stored data set of this name."""
    from digitviz.store import data

    return data.load(name)


def add_network(
    model: Any, data: str = "mnist", name: str = "mine", scaling: str | None = None, untrained: bool = False
) -> Run:
    """Store a checked copy of a torch module or a fitted scikit-learn classifier, for every page to show.

    `scaling` says what pixels it was trained on: "0-1", "0-255", "0-16", or a mean and deviation as "0.1307,0.3081".
    Without it they go from 0 to 1, with a warning or an error if another fits better. A model that scores near chance
    is refused, unless it is `untrained`.
    """
    from digitviz.analysis.units import measure_all
    from digitviz.importing.networks import from_model
    from digitviz.store import folders, runs

    folders.check_free(name)
    run = from_model(model, load_data(data), scaling, untrained)
    measure_all(run)
    return runs.save(run, name)


def train(recipe: Recipe) -> Run:
    """Train a recipe from its seed. Nothing is looked up or stored."""
    from digitviz.training import trainer

    return trainer.train(recipe, load_data(recipe.data))

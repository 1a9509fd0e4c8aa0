"""Open up trained digit networks. Start with `digitviz.load("digits-mlp")`."""

# Each function imports what it needs: torch takes a second to load, and `digitviz --help` should not wait for it.
from __future__ import annotations

from typing import TYPE_CHECKING

from digitviz.errors import UserError
from digitviz.recipe import Recipe

if TYPE_CHECKING:
    from digitviz.run import Run

__all__ = ["Recipe", "UserError", "load", "train"]


def load(name: str) -> Run:
    """The shipped or stored network of this name."""
    from digitviz.store import runs

    return runs.load(name)


def train(recipe: Recipe) -> Run:
    """Train a recipe from its seed. Nothing is looked up or stored."""
    from digitviz.store import data
    from digitviz.training import trainer

    return trainer.train(recipe, data.load(recipe.data))

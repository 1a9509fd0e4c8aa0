"""Open up trained digit networks. Start with `digitviz.load("digits-mlp")`."""

# Each function imports what it needs: torch takes a second to load, and `digitviz --help` should not wait for it.
from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING, Any

from digitviz.errors import UserError
from digitviz.recipe import Recipe

if TYPE_CHECKING:
    import numpy as np

    from digitviz.datasets import Dataset
    from digitviz.own.watching import Log
    from digitviz.run import Run

__all__ = [
    "Recipe",
    "UserError",
    "add_network",
    "attack",
    "attribution",
    "from_model",
    "load",
    "load_data",
    "plot",
    "train",
    "watch",
]


def __getattr__(name: str) -> Any:
    if name == "plot":
        return import_module("digitviz.plot")
    raise AttributeError(f"module 'digitviz' has no attribute {name!r}")


def load(name: str) -> Run:
    """The shipped or stored network of this name."""
    from digitviz.store import runs

    return runs.load(name)


def load_data(name: str) -> Dataset:
    """The built-in or stored data set of this name."""
    from digitviz.store import data

    return data.load(name)


def from_model(model: Any, data: Any = "mnist", scaling: str | None = None, name: str | None = None) -> Run:
    """A checked copy of a torch module or a fitted scikit-learn classifier. Nothing is stored.

    `data` is a data set's name, (images, labels), a torch Dataset or a DataLoader, all of which is scored; or a pair
    of those, (train, test). `scaling` says what pixels the model was trained on: "0-1", "0-255", "0-16", or a mean and
    deviation as "0.1307,0.3081". Without it, the model gets your own images as they are, and others from 0 to 1.
    """
    from digitviz.own import opening

    return opening.from_model(model, data, scaling, name)


def watch(model: Any, data: Any = "mnist", scaling: str | None = None, name: str | None = None) -> Log:
    """Follow a torch module as you train it: call `log.record(epoch=...)` in your loop, and then read `log.run`.

    The arguments are those of `from_model`.
    """
    from digitviz.own.watching import Log

    return Log(model, data, scaling, name)


def add_network(
    model: Any,
    data: Any = None,
    name: str = "mine",
    scaling: str | None = None,
    untrained: bool = False,
    replace: bool = False,
) -> Run:
    """Store a Run, with its curves and timeline, or a model, for every page to show.

    `data` and `scaling` are as for `from_model`, but a Run has its own. A model that scores near chance is refused,
    unless it is `untrained`. With `replace`, it takes the place of a network that you added under this name.
    """
    from digitviz.own import adding

    return adding.add_network(model, data, name, scaling, untrained, replace)


def attribution(run: Run, image: Any, target: int | None = None, method: str = "integrated") -> np.ndarray:
    """(height, width): each pixel's part in a class's score before softmax, measured from a blank image.

    `image` is pixels from 0 to 1, and `target` is by default the class that it is read as. `method` is "integrated"
    (gradients), "gradient" (× input) or "occlusion" (of one pixel at a time).
    """
    from digitviz.analysis import attribution

    return attribution.checked(run, image, target, method)


def attack(run: Run, images: Any, labels: Any, epsilon: float = 0.1, steps: int = 10, target: Any = None) -> np.ndarray:
    """The images, changed by at most `epsilon` in each pixel so as to be misread. `steps=1` is FGSM, and more are PGD.

    `images` are pixels from 0 to 1, as the first layer gets them, and come back in the same shape. They are pushed away
    from their `labels`, or towards a `target`: one class for all, or one for each.
    """
    from digitviz.analysis import attacks

    return attacks.checked(run, images, labels, epsilon, steps, target)


def train(recipe: Recipe) -> Run:
    """Train a recipe from its seed. Nothing is looked up or stored."""
    from digitviz.relatives import recipe_title
    from digitviz.training import trainer

    return trainer.train(recipe, load_data(recipe.data)).renamed(recipe_title(recipe))

"""From a recipe to a network of one of our architectures."""

import inspect
from functools import cache
from importlib import import_module
from typing import Any

import torch
from torch import nn

from digitviz.errors import UserError
from digitviz.networks.activations import ACTIVATIONS
from digitviz.networks.network import Network
from digitviz.networks.randomness import RandomNumbers
from digitviz.recipe import IMPORTED, Recipe
from digitviz.transforms import Shape


def class_of(architecture: str) -> Any:
    if architecture == IMPORTED:
        raise UserError("This network was trained elsewhere, so it has no recipe to train from.")
    module = import_module(f"digitviz.networks.architectures.{architecture}")
    return [thing for thing in vars(module).values() if inspect.isclass(thing) and issubclass(thing, nn.Module)][-1]


@cache
def _asks_for(architecture: str) -> tuple[str, ...]:
    return tuple(inspect.signature(class_of(architecture)).parameters)


def settings_of(architecture: str) -> list[str]:
    """Those of a recipe's settings that shape this architecture."""
    return [name for name in _asks_for(architecture) if hasattr(Recipe, name)]


def arguments_for(recipe: Recipe, shape: Shape, classes: int) -> dict[str, Any]:
    """Dropout comes with the activation function, so that every architecture has it."""
    activation = ACTIVATIONS[recipe.activation].module()
    if recipe.dropout:
        activation = nn.Sequential(activation, nn.Dropout(recipe.dropout))
    offered = vars(recipe) | {"shape": shape, "classes": classes, "activation": activation}
    return {name: offered[name] for name in _asks_for(recipe.architecture) if name in offered}


@cache
def _as_network(plain: Any) -> type[Network]:
    """The plain class keeps its constructor and its forward, and gains what every Network has."""
    copying = {"__reduce_ex__": lambda self, _: (_blank, (plain,), self.__getstate__())}  # pickle knows only `plain`
    return type(plain.__name__, (Network, plain), copying)


def _blank(plain: Any) -> Network:
    return object.__new__(_as_network(plain))


def build(recipe: Recipe, shape: Shape, classes: int, seed: int | None) -> Network:
    """The network that PyTorch makes after `manual_seed(seed)`. With no seed, its weights have shapes but no values."""
    make = _as_network(class_of(recipe.architecture))
    with RandomNumbers(seed or 0), torch.device("meta" if seed is None else "cpu"):
        try:
            network = make(**arguments_for(recipe, shape, classes))
        except ValueError as error:
            raise UserError(str(error)) from error
    settings = {name: getattr(recipe, name) for name in ("architecture", "dropout", *settings_of(recipe.architecture))}
    network.shape, network.blueprint = shape, {"shape": shape, "classes": classes, "recipe": settings}
    return network.eval()

"""Recipes that belong beside a run: its linear baseline, its shuffled twin, a stand-in for an import."""

from dataclasses import replace

from digitviz.datasets import Dataset
from digitviz.networks import settings_of
from digitviz.recipe import CHOICES, IMPORTED, SHIPPED, Recipe, spell
from digitviz.run import Run
from digitviz.store.folders import CACHED, OWN_DATA

LARGE = 10_000  # training images from which MNIST's settings suit better than those of the 8×8 digits


def usual(data: Dataset, architecture: str) -> Recipe:
    """A sound first recipe for this data and architecture: the shipped one, where there is one."""
    family = "mnist" if len(data.labels["train"]) >= LARGE else "digits"
    unshipped = SHIPPED["mnist-cnn"] if family == "mnist" else Recipe(rate=0.1)
    return replace(SHIPPED.get(f"{family}-{architecture}", unshipped), architecture=architecture, data=data.name)


def applies(name: str, recipe: Recipe) -> bool:
    """Whether a setting makes any difference to a recipe."""
    if name in ("shuffle_seed", "shuffle_share"):
        return recipe.shuffle == "share" or (name == "shuffle_seed" and recipe.shuffle != "none")
    if recipe.architecture == "linear":
        return name in ("data", "architecture", "c", "frame", "shuffle", "validation", "train_size", "label_noise")
    if name in ("widths", "filters", "activation"):
        return name in settings_of(recipe.architecture)
    return name != "c"


def arranged_like(recipe: Recipe, other: Recipe) -> Recipe:
    """A recipe with another's frame and shuffle."""
    return replace(recipe.plain, **other.changes_from(other.plain))


def linear_for(run: Run) -> Recipe:
    """The linear network for the same images. A fixed shuffle changes nothing for it, so it is left out."""
    if run.recipe.architecture == "linear":
        return run.recipe
    same = {name: getattr(run.recipe, name) for name in ("frame", "train_size", "label_noise")}
    linear = replace(usual(run.data, "linear"), **same)
    return arranged_like(linear, run.recipe) if run.recipe.shuffle == "each" else linear


def trainable(run: Run) -> Recipe:
    """The run's recipe. A network from elsewhere has none, and gets the nearest in shape that can be trained here."""
    if run.recipe.architecture != IMPORTED:
        return run.recipe
    hidden = run.model.hidden
    widths = tuple(layer.units for layer in hidden if layer.kind == "dense")
    filters = tuple(layer.units for layer in run.model.layers.values() if layer.kind == "conv")
    convolutional = filters and not run.model.sees_every_pixel
    recipe = usual(run.data, "cnn" if convolutional else "mlp" if hidden else "linear")
    same = [layer.activation.name for layer in hidden if layer.activation.name in CHOICES["activation"]]
    shaped = replace(
        recipe,
        widths=widths or recipe.widths,
        filters=filters[:2] if convolutional else recipe.filters,
        activation=same[0] if same else recipe.activation,
    )
    return arranged_like(shaped, run.recipe)


def stand_in(run: Run) -> str:
    """What is trained in place of a network from elsewhere, in words. Ours need none."""
    if run.recipe.architecture != IMPORTED:
        return ""
    return f"a stand-in (our {trainable(run).architecture} network, with our recipe)"


def shuffled_for(run: Run) -> Recipe:
    """The run's recipe with its own shuffle, or else with the usual one."""
    return replace(trainable(run), shuffle="pixels") if run.recipe.shuffle == "none" else trainable(run)


def _from_shipped(recipe: Recipe) -> tuple[str, dict[str, str]]:
    """The nearest shipped recipe's name, and what this one changes."""
    with_hidden_layers_first = sorted(SHIPPED, key=lambda name: SHIPPED[name].architecture == "linear")
    name = min(with_hidden_layers_first, key=lambda name: len(recipe.changes_from(SHIPPED[name])))
    return name, {key.replace("_", "-"): spell(value) for key, value in recipe.changes_from(SHIPPED[name]).items()}


def command(recipe: Recipe) -> str:
    """The command that trains a recipe."""
    if recipe.data == OWN_DATA:
        return f"digitviz add-data FILE --name mine && {command(replace(recipe, data='mine'))}"
    name, changes = _from_shipped(recipe)
    return " ".join([f"digitviz train {name}", *(f"--{key} {value}" for key, value in changes.items())])


def recipe_title(recipe: Recipe) -> str:
    """Such as "digits-mlp with seed 3"."""
    name, changes = _from_shipped(recipe)
    return f"{name} with {', '.join(f'{key} {value}' for key, value in changes.items())}" if changes else name


def title(run: Run) -> str:
    """What to call a run on a page: its name, or for an unnamed one its recipe."""
    unnamed = run.name.startswith(CACHED) and run.recipe.architecture != IMPORTED
    return recipe_title(run.recipe) if unnamed else run.name

"""Recipe: one frozen value that describes a run, and the shipped recipes by name."""

import math
import re
from dataclasses import dataclass, fields, replace
from numbers import Integral, Real
from pathlib import Path
from typing import Any

from digitviz.errors import UserError

IMPORTED = "imported"  # the architecture of a network that was trained elsewhere
_THOUSANDS = re.compile(r"[1-9]\d{0,2}(,\d{3})+")

CHOICES = {
    "architecture": tuple(sorted(file.stem for file in Path(__file__).parent.glob("networks/architectures/[!_]*.py"))),
    "activation": ("relu", "leaky-relu", "tanh", "sigmoid"),
    "optimiser": ("sgd", "momentum", "adam"),
    "schedule": ("constant", "one-cycle"),
    "shuffle": ("none", "pixels", "share", "rows", "blocks", "each"),
}

RANGES: dict[str, tuple[float, float]] = {
    "widths": (1, 65_536),
    "filters": (1, 1024),
    "rate": (1e-8, 1e6),
    "batch_size": (1, 10**6),
    "epochs": (1, 10_000),
    "weight_decay": (0, 1000),
    "dropout": (0, 0.95),
    "train_size": (0, 10**8),
    "label_noise": (0, 1),
    "augment": (0, 16),
    "init_scale": (0, 1000),
    "c": (1e-8, 1e8),
    "seed": (0, 2**32 - 1),
    "validation": (0, 10**8),
    "frame": (0, 256),
    "shuffle_seed": (0, 2**32 - 1),
    "shuffle_share": (0, 1),
}

MEANINGS = {
    "data": "The data set to learn from.",
    "architecture": "The kinds of layer, and how they are joined.",
    "widths": "Units in each dense hidden layer, such as 64,32.",
    "filters": "Filters in each stage of convolutions.",
    "activation": "What each hidden unit does to its sum.",
    "optimiser": "How a gradient becomes a step.",
    "rate": "The size of each step.",
    "schedule": "one-cycle warms the rate up, then winds it down to zero.",
    "batch_size": "Images in each step.",
    "epochs": "Passes over the training images.",
    "weight_decay": "How hard each step pulls the weights towards zero.",
    "dropout": "The chance that a hidden unit is silenced in a training step.",
    "train_size": "How many of the training images to use; 0 for all.",
    "label_noise": "The share of the training labels that are drawn again at random.",
    "augment": "In each step, training images move at random by up to so many pixels each way.",
    "init_scale": "Multiplies the initial weights and biases.",
    "c": "For a linear network, scikit-learn's C: the smaller, the harder the weights are pulled towards zero.",
    "seed": "Decides the initial weights and the order of the batches.",
    "validation": "Training images to hold out, if the data set has no validation images of its own.",
    "frame": "The side of a blank frame in which each image lands at random; 0 for none.",
    "shuffle": "Move all pixels, a share of them, rows or blocks in one fixed way, or each image in its own.",
    "shuffle_seed": "Decides the shuffle.",
    "shuffle_share": "The share of the pixels that change places, for the shuffle called share.",
}


@dataclass(frozen=True)
class Recipe:
    """Everything that decides a run: see MEANINGS. The defaults are `digits-mlp`."""

    data: str = "digits"
    architecture: str = "mlp"
    widths: tuple[int, ...] = (32,)
    filters: tuple[int, ...] = (16, 32)
    activation: str = "relu"
    optimiser: str = "sgd"
    rate: float = 0.3
    schedule: str = "constant"
    batch_size: int = 32
    epochs: int = 30
    weight_decay: float = 0.0
    c: float = 1.0
    seed: int = 0
    validation: int = 0
    frame: int = 0
    shuffle: str = "none"
    shuffle_seed: int = 0
    shuffle_share: float = 0.5
    dropout: float = 0.0
    train_size: int = 0
    label_noise: float = 0.0
    augment: int = 0
    init_scale: float = 1.0

    def __post_init__(self) -> None:
        for field in fields(self):
            object.__setattr__(self, field.name, _checked(field.name, getattr(self, field.name), field.default))

    def changes_from(self, other: "Recipe") -> dict[str, Any]:
        """The settings in which this recipe differs from another."""
        return {name: value for name, value in vars(self).items() if value != getattr(other, name)}

    @property
    def unshuffled(self) -> "Recipe":
        return replace(self, shuffle="none", shuffle_seed=0, shuffle_share=Recipe.shuffle_share)

    @property
    def plain(self) -> "Recipe":
        """The same recipe on images as they come: no shuffle and no frame."""
        return replace(self.unshuffled, frame=0)


def parse(name: str, text: str) -> Any:
    """A setting's value as people type it: "64,32" or "64 32" for widths, and "0.1" or "0,1" for a rate."""
    example: Any = getattr(Recipe, name)
    value: Any = text.strip()
    try:
        if isinstance(example, tuple):
            value = tuple(map(int, value.replace(",", " ").split()))
        elif isinstance(example, int):
            value = int(value.replace(",", "") if _THOUSANDS.fullmatch(value) else value)
        elif isinstance(example, float):
            value = float(value.replace(",", "."))
    except ValueError:
        raise UserError(f"{name} should look like {spell(example)}, not {text[:40]!r}.") from None
    if isinstance(example, float) and _THOUSANDS.fullmatch(text.strip()):
        raise UserError(f"{name} could be {value:g} or {1000 * value:g}. Write it without the comma.")
    return _checked(name, value, example)


def spell(value: object) -> str:
    """A setting's text: the inverse of `parse`."""
    return ",".join(map(str, value)) if isinstance(value, tuple) else str(value)


def _checked(name: str, value: Any, example: object) -> Any:
    """The value in its one standard form, so that equal recipes have equal keys."""
    if isinstance(example, tuple):
        if not isinstance(value, tuple | list) or not value:
            raise UserError(f"{name} must hold one whole number for each layer, such as {example}, not {value!r}.")
        return tuple(_checked(name, item, 0) for item in value)
    if isinstance(example, str):
        if name in CHOICES and value not in CHOICES[name] and (name, value) != ("architecture", IMPORTED):
            raise UserError(f"{name} must be one of {', '.join(CHOICES[name])}, not {value!r}.")
        return str(value)
    whole = isinstance(example, int)
    low, high = RANGES[name]
    number: Any = value if isinstance(value, Integral if whole else Real) else math.nan
    if not low <= number <= high:
        kind, ends = "whole number" if whole else "number", f"{low:,.10g} to {high:,.10g}"
        raise UserError(f"{name} must be a {kind} from {ends}, not {value!r}.")
    return int(number) if whole else float(number)


DEFAULT = "digits-mlp"
HANDWRITING = "mnist-cnn"  # the default where visitors draw: the 8×8 digits have hardly a plain 7 among them

_MNIST = Recipe(data="mnist", optimiser="adam", rate=0.01, schedule="one-cycle", c=0.01)
_LINEAR = replace(_MNIST, architecture="linear")
# Adam is quicker, but it takes full steps even where there is hardly any ink, so its weights look like noise.
_MLP = replace(_MNIST, widths=(128,), optimiser="momentum", batch_size=256, epochs=10, rate=0.4, weight_decay=2e-4)
_CNN = replace(_MNIST, architecture="cnn", widths=(64,), batch_size=128, epochs=4, weight_decay=0.1)

SHIPPED = {
    "digits-linear": Recipe(architecture="linear"),
    "digits-mlp": Recipe(),
    "digits-mlp-shuffled": Recipe(shuffle="pixels"),
    "mnist-linear": _LINEAR,
    "mnist-mlp": _MLP,
    "mnist-cnn": _CNN,
    "mnist-linear-shuffled": replace(_LINEAR, shuffle="pixels"),
    "mnist-mlp-shuffled": replace(_MLP, shuffle="pixels"),
    "mnist-cnn-shuffled": replace(_CNN, shuffle="pixels"),
    "mnist-linear-shifted": replace(_LINEAR, frame=36),
    "mnist-mlp-shifted": replace(_MLP, frame=36, epochs=20),
    "mnist-cnn-shifted": replace(_CNN, frame=36),
}

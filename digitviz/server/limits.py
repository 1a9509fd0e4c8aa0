"""How much one click in a browser may ask of the server. The command line and Python have no such limits."""

import math
from dataclasses import replace

import torch

from digitviz.cache import measured
from digitviz.datasets import Dataset
from digitviz.errors import UserError
from digitviz.networks import Network
from digitviz.recipe import Recipe
from digitviz.relatives import command
from digitviz.run import Run, split_sizes
from digitviz.training.descent import steps_per_epoch
from digitviz.training.trainer import build

MOST_WORK = 3e12  # multiply-adds in one job: about a minute of two cores
MOST = {"layers": 6, "units in a layer": 512, "filters in a layer": 64, "images in a batch": 2048, "epochs": 200}
MOST_FRAME = 48
MOST_PARAMETERS = 1_000_000
MOST_BATCH_VALUES = 20_000_000  # activations in one batch
STEP_COST = 1e7  # the bookkeeping of one step takes as long as this many multiply-adds
SOLVER_PASSES = 50
SEED_COUNTS = (2, 5, 10, 20, 50, 100)
FEW_SEEDS = 5


def _sizes(model: Network) -> tuple[int, int]:
    """The multiply-adds and the activations of one image's way through a network, which may be empty."""
    blank = model.with_weights({name: torch.zeros(values.shape) for name, values in model.named_parameters()})
    x, products, values = torch.zeros(1, *model.shape), 0, 0
    with torch.no_grad():
        for place, module in enumerate(blank.chain):
            x = blank.through(x, place, place + 1)
            values += x.numel()
            if isinstance(module, torch.nn.Linear | torch.nn.Conv2d):
                products += x.numel() * module.weight[0].numel()
    return products, values


@measured
def training_work(recipe: Recipe, data: Dataset, copies: int = 1) -> float:
    """The multiply-adds of training a stack of copies. Refuses a network that is too big for a browser's job."""
    filters = recipe.filters if recipe.architecture == "cnn" else ()
    widths = recipe.widths if recipe.architecture != "linear" else ()
    asked = (len(widths + filters), max(widths, default=0), max(filters, default=0), recipe.batch_size, recipe.epochs)
    for (what, most), amount in zip(MOST.items(), asked, strict=True):
        _refuse_above(amount, most, what, recipe)
    _refuse_above(recipe.frame, MOST_FRAME, "pixels a side in a frame", recipe)
    model, images = build(recipe, data), split_sizes(data, recipe)["train"]
    _refuse_above(model.size * copies, MOST_PARAMETERS, "parameters", recipe)
    products, values = _sizes(model)
    _refuse_above(values * min(recipe.batch_size, images) * copies, MOST_BATCH_VALUES, "activations in a batch", recipe)
    if recipe.architecture == "linear":
        return 2 * products * images * SOLVER_PASSES
    steps = recipe.epochs * steps_per_epoch(recipe, images)
    return copies * (3 * products * images * recipe.epochs + 10 * model.size * steps) + STEP_COST * steps


def admit(recipes: list[Recipe], data: Dataset, copies: int = 1) -> None:
    """Refuse a job that trains these recipes, if it is too long."""
    work = sum(training_work(recipe, data, copies) for recipe in recipes)
    _refuse_above(math.ceil(work / 1e9), round(MOST_WORK / 1e9), "billion multiply-adds in one job", recipes[-1])


@measured
def seed_plan(recipe: Recipe, data: Dataset) -> tuple[Recipe, list[int]]:
    """The numbers of seeds that one job may train, each with and without the recipe's shuffle.

    If the recipe is too long for even a few seeds, it is given fewer epochs.
    """
    while recipe.epochs > 1 and not _is_admitted([recipe, recipe], data, FEW_SEEDS):
        recipe = replace(recipe, epochs=recipe.epochs // 2)
    admit([recipe, recipe], data)
    return recipe, [count for count in SEED_COUNTS if _is_admitted([recipe, recipe], data, count)]


def _is_admitted(recipes: list[Recipe], data: Dataset, copies: int) -> bool:
    try:
        admit(recipes, data, copies)
    except UserError:
        return False
    return True


@measured
def admit_map(run: Run, shifts: int) -> None:
    if _sizes(run.model)[0] * len(run.test) * shifts > MOST_WORK:
        raise UserError(
            f"The browser's limit is {MOST_WORK / 1e9:,.0f} billion multiply-adds in one job, and this network's map "
            "needs more. Python has no limit: digitviz.playground.shift.offset_map(run)"
        )


def _refuse_above(amount: int, most: int, what: str, recipe: Recipe) -> None:
    if amount > most:
        raise UserError(
            f"The browser's limit is {most:,} {what}, and this needs {amount:,}. "
            f"The command line has no limit: {command(recipe)}"
        )

"""How much one click in a browser may ask of the server. The command line and Python have no such limits."""

import math
from dataclasses import replace

import torch

from digitviz.cache import measured
from digitviz.datasets import Dataset
from digitviz.errors import UserError
from digitviz.examples import split_sizes
from digitviz.networks import Network, settings_of
from digitviz.networks.cost import Cost, cost_of
from digitviz.recipe import Recipe
from digitviz.relatives import command
from digitviz.run import Run
from digitviz.training import tuning
from digitviz.training.batches import steps_per_epoch
from digitviz.training.trainer import untrained

MOST_WORK = 3e12  # multiply-adds in one job: about a minute of two cores
MOST = {"layers": 6, "units in a layer": 512, "filters in a layer": 64, "images in a batch": 2048, "epochs": 200}
MOST_FRAME = 48
MOST_PARAMETERS = 1_000_000
MOST_BATCH_VALUES = 20_000_000  # activations in one batch
STEP_COST = 1e7  # the bookkeeping of one step takes as long as this many multiply-adds
SOLVER_PASSES = 50
SEED_COUNTS = (2, 5, 10, 20, 50, 100)
FEW_SEEDS = 5


def _cost(model: Network) -> Cost:
    """Of one image."""
    return cost_of(model, torch.zeros(1, 1, *model.shape))


@measured
def training_work(recipe: Recipe, data: Dataset, copies: int = 1) -> float:
    """The multiply-adds of training a stack of copies. Refuses a network that is too big for a browser's job."""
    filters = recipe.filters if "filters" in settings_of(recipe.architecture) else ()
    widths = recipe.widths if "widths" in settings_of(recipe.architecture) else ()
    asked = (len(widths + filters), max(widths, default=0), max(filters, default=0), recipe.batch_size, recipe.epochs)
    for (what, most), amount in zip(MOST.items(), asked, strict=True):
        _refuse_above(amount, most, what, recipe)
    _refuse_above(recipe.frame, MOST_FRAME, "pixels a side in a frame", recipe)
    size, images = untrained(recipe, data, seed=None).size, split_sizes(data, recipe)["train"]
    _refuse_above(size * copies, MOST_PARAMETERS, "parameters", recipe)
    cost = _cost(untrained(recipe, data, recipe.seed))
    products, values = cost.multiply_adds, cost.values
    _refuse_above(values * min(recipe.batch_size, images) * copies, MOST_BATCH_VALUES, "activations in a batch", recipe)
    if recipe.architecture == "linear":
        return 2 * products * images * SOLVER_PASSES
    steps = recipe.epochs * steps_per_epoch(recipe, images)
    return copies * (3 * products * images * recipe.epochs + 10 * size * steps) + STEP_COST * steps


def admit(recipes: list[Recipe], data: Dataset, copies: int = 1) -> None:
    """Refuse a job that trains these recipes, if it is too long."""
    work = sum(training_work(recipe, data, copies) for recipe in recipes)
    _refuse_above(math.ceil(work / 1e9), round(MOST_WORK / 1e9), "billion multiply-adds in one job", recipes[-1])


def shortened(recipes: list[Recipe], data: Dataset, copies: int = 1) -> list[Recipe]:
    """The recipes, with their epochs halved until one job may train them. If that is no help, they stay as they are."""
    for halvings in range(recipes[0].epochs.bit_length()):
        shorter = [replace(recipe, epochs=recipe.epochs // 2**halvings) for recipe in recipes]
        if _is_admitted(shorter, data, copies):
            return shorter
    return recipes


@measured
def seed_plan(recipe: Recipe, data: Dataset) -> tuple[Recipe, list[int]]:
    """The numbers of seeds that one job may train, each with and without the recipe's shuffle.

    If the recipe is too long for even a few seeds, it is given fewer epochs.
    """
    both_ways, fewest = [recipe, recipe], SEED_COUNTS[0]
    for count in (FEW_SEEDS, fewest):
        both_ways = shortened(both_ways, data, count)
    admit(both_ways, data, fewest)
    return both_ways[0], [count for count in SEED_COUNTS if _is_admitted(both_ways, data, count)]


def _is_admitted(recipes: list[Recipe], data: Dataset, copies: int) -> bool:
    try:
        admit(recipes, data, copies)
    except UserError:
        return False
    return True


@measured
def admit_map(run: Run, shifts: int) -> None:
    if _cost(run.model).multiply_adds * len(run.test) * shifts > MOST_WORK:
        raise UserError(
            f"The browser's limit is {MOST_WORK / 1e9:,.0f} billion multiply-adds in one job, and this network's map "
            "needs more. Python has no limit: digitviz.playground.shift.offset_map(run)"
        )


def admit_tuning(run: Run, drawings: int) -> None:
    """Refuse to fine-tune a network that is too big. It trains on some of the drawings, and reads the test images."""
    cost, batch = _cost(run.model), tuning.RECIPE.batch_size
    passes = 3 * (tuning.STEPS * batch + drawings) + 2 * len(run.test)
    for amount, most, what in (
        (math.ceil(cost.multiply_adds * passes / 1e9), round(MOST_WORK / 1e9), "billion multiply-adds in one job"),
        (cost.values * batch, MOST_BATCH_VALUES, "activations in a batch"),
    ):
        if amount > most:
            raise UserError(
                f"The browser's limit is {most:,} {what}, and this network needs {amount:,}. Choose a smaller one. "
                "Python has no limit: digitviz.classroom.tuning.tune(run, drawings)"
            )


def _refuse_above(amount: int, most: int, what: str, recipe: Recipe) -> None:
    if amount > most:
        raise UserError(
            f"The browser's limit is {most:,} {what}, and this needs {amount:,}. "
            f"The command line has no limit: {command(recipe)}"
        )
